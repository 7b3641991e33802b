/** One requester's memory, as they and the program see and change it. */

import { ConvokeError, suggest } from "../../core/errors.js";
import { say } from "../../core/words/say.js";
import * as is from "../../define/options.js";
import type { Scoped } from "../../runtime/app/options.js";
import { DEFAULT_TENANT } from "../../runtime/app/start.js";
import type { Host, Services } from "../../runtime/services.js";
import type { Person, StoredFact } from "../../store/threads/facts.js";
import { keysOfMessage, type SaidData, saidBy } from "../../store/threads/indexing.js";
import { compact, iso } from "../../views/asks.js";
import { LEND } from "../search.js";
import { FACT_LENGTH, topicOf } from "./quotes.js";

export interface MemoryOptions extends Scoped {
  /** The requester's id. */
  readonly requester: string;
}

/** A message of the requester's, or a piece of a long one. */
export type Remembered = { readonly text: string; readonly at: string; readonly thread: string };

export interface Fact {
  readonly topic: string;
  readonly text: string;
  /** When it was said, or corrected. */
  readonly at: string;
  /** The run that kept it, with the thread and number of the message that it quotes. Or else who corrected it. */
  readonly source: StoredFact["source"];
}

export const MOST_FOUND = 100;

const LIMIT: is.Rule = {
  expects: `a whole number from 1 to ${MOST_FOUND}`,
  test: (value) => is.whole(1).test(value) && Number(value) <= MOST_FOUND,
};
const FACT_TEXT: is.Rule = {
  expects: `text of 1 to ${FACT_LENGTH} characters`,
  test: (value) => typeof value === "string" && value.trim() !== "" && value.length <= FACT_LENGTH,
};

/** `app.memory()` gives one. */
export class Memory {
  readonly #host: Host;
  readonly #person: Person;

  constructor(host: Host, options: MemoryOptions) {
    is.checkOptions("memory", { ...options }, { requester: is.required(is.label), tenant: is.label });
    this.#host = host;
    this.#person = { tenant: options.tenant ?? DEFAULT_TENANT, requester: options.requester };
  }

  /** Searches what they have said in any thread. The best match comes first. */
  async search(query: string, options: { limit?: number } = {}): Promise<Remembered[]> {
    is.checkOptions("search", { query, ...options }, { query: is.required(is.text), limit: LIMIT });
    return searchSaid(this.#services, this.#person, query, options.limit ?? 10);
  }

  /** The newest first. */
  async facts(): Promise<Fact[]> {
    return (await this.#services.store.facts.list(this.#person)).map(viewOf);
  }

  /** Replaces a fact's text, and forgets the words that it quoted. `by` is the requester by default. */
  async correct(topic: string, text: string, options: { by?: string } = {}): Promise<Fact> {
    is.checkOptions("correct", { text, ...options }, { text: is.required(FACT_TEXT), by: is.label });
    const { store, clock } = this.#services;
    const old = await this.#find(topic);
    await this.#forgetWords(old);
    const source = { by: options.by ?? this.#person.requester };
    const fact = { topic: old.topic, text: text.trim(), at: clock.now(), source };
    await store.facts.forget(this.#person, fact.at, old.topic, fact);
    return viewOf(fact);
  }

  /** Deletes a fact. No search of memory finds the message that it quoted again. */
  async delete(topic: string): Promise<void> {
    const { store, clock } = this.#services;
    const old = await this.#find(topic);
    await this.#forgetWords(old);
    await store.facts.forget(this.#person, clock.now(), old.topic);
  }

  /** Deletes every fact. No search of memory finds what they have said so far. Their threads and runs stay. */
  async clear(): Promise<void> {
    const { store, clock } = this.#services;
    const { tenant, requester } = this.#person;
    // A message is indexed only once, so what is removed after this cannot come back.
    await store.messages.index({ tenant, author: requester });
    await store.search.remove(saidBy(tenant, requester), "all");
    await store.facts.forget(this.#person, clock.now());
  }

  get #services(): Services {
    this.#host.assertOpen();
    return this.#host.services;
  }

  async #find(topic: string): Promise<StoredFact> {
    is.checkOptions("The fact", { topic }, { topic: is.required(is.label) });
    const all = await this.#services.store.facts.list(this.#person);
    const fact = all.find((one) => one.topic === topicOf(topic));
    if (fact) return fact;
    const topics = all.map((one) => one.topic);
    throw new ConvokeError("not-found", `No fact has the topic "${topic}".${suggest(topic, topics)}`);
  }

  /**
   * Takes the quoted message out of the search, with others that repeat the quotation. It comes before the fact is
   * deleted, so that after a crash the fact is still there to be deleted again.
   */
  async #forgetWords({ text, source: { thread, seq } }: StoredFact): Promise<void> {
    const { messages, search } = this.#services.store;
    const { tenant, requester } = this.#person;
    const said = saidBy(tenant, requester);
    await messages.index({ tenant, author: requester });
    if (thread !== undefined && seq !== undefined) {
      const [quoted] = await messages.page({ tenant, thread }, { after: seq - 1, before: seq + 1, limit: 1 });
      if (quoted) await search.remove(said, { keys: keysOfMessage(thread, seq, say(quoted.words)) });
    }
    for (;;) {
      const found = await search.find(said, text, { limit: MOST_FOUND });
      const repeats = found.filter(({ data }) => (data as SaidData).text.includes(text));
      if (repeats.length === 0) return;
      await search.remove(said, { keys: repeats.map(({ key }) => key) });
    }
  }
}

export async function searchSaid(
  { store }: Pick<Services, "store">,
  { tenant, requester }: Person,
  query: string,
  limit: number,
): Promise<Remembered[]> {
  await store.messages.index({ tenant, author: requester });
  const found = await store.search.find(saidBy(tenant, requester), query, { limit, lend: LEND });
  return found
    .map(({ data }) => data as SaidData)
    .map(({ text, at, thread }) => ({ text, at: iso(at), thread }));
}

function viewOf({ topic, text, at, source }: StoredFact): Fact {
  return { topic, text, at: iso(at), source: compact(source) };
}
