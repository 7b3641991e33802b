/** The tool `remember`. It can be done again after a crash. */

import { isObject, type Json } from "../../core/json.js";
import { outputOf, type RunState, type Task } from "../../core/state.js";
import type { Services } from "../../runtime/services.js";
import { MOST_FACTS } from "../../store/threads/facts.js";
import { FACT_LENGTH, sentencesWith, TOPIC_LENGTH, topicOf } from "./quotes.js";
import { CLOSED, personOf } from "./recall.js";

/** How many of the thread's latest messages can be quoted. */
const QUOTABLE = 50;

const RESULTS = {
  kept: "Kept.",
  outdated: "Not kept: that topic has a newer fact.",
  forgotten: "Not kept: the requester has had their memory changed since they said that.",
  full: `Not kept: there are ${MOST_FACTS} facts already. It can only replace one, under the same topic.`,
};

type Spoken = { readonly text: Json | undefined; readonly at: number; readonly seq?: number };

export async function remember(
  services: Services,
  { run }: Task,
  given: string,
  quote: string,
): Promise<string> {
  const person = await personOf(services, run);
  if (!person) return CLOSED;
  const topic = topicOf(given);
  if (!topic || topic.length > TOPIC_LENGTH)
    return `Not kept: the topic must be a word or two, of up to ${TOPIC_LENGTH} characters.`;
  for (const { text: said, at, seq } of await spokenIn(services, run, person.requester)) {
    const text = typeof said === "string" && sentencesWith(said, quote);
    if (!text) continue;
    if (text.length > FACT_LENGTH)
      return `Not kept: the sentences that hold the quote have over ${FACT_LENGTH} characters.`;
    const source = { run: run.start.id, thread: run.start.thread, seq };
    return RESULTS[await services.store.facts.keep(person, { topic, text, at, source })];
  }
  return "Not kept: the quote must be the requester's own words in this conversation, copied exactly.";
}

/** The requester's own words, the latest first: their messages, or with no thread their request and their answers. */
async function spokenIn({ store }: Services, run: RunState, requester: string): Promise<Spoken[]> {
  const { tenant, thread } = run.start;
  const { input } = run.root ?? {};
  const request = {
    text: isObject(input) ? input.text : input,
    at: run.startedAt,
    seq: run.earlier?.message,
  };
  if (thread === undefined) {
    const answered = [...run.asks.values()].filter(
      ({ kind, decisions }) => kind === "question" && decisions.at(-1)?.by === requester,
    );
    const answers = answered.map((task) => ({ text: outputOf(task), at: task.endedAt ?? run.startedAt }));
    return [request, ...answers].reverse();
  }
  const page = await store.messages.page({ tenant, thread }, { latest: true, limit: QUOTABLE });
  // An object's fields, other than `text`, may have been filled by a program.
  const theirs = page.flatMap(({ from, by, words: text, at, seq }) =>
    from === "requester" && by === requester && typeof text === "string" && !/^[{[]/.test(text)
      ? [{ text, at, seq }]
      : [],
  );
  return [request, ...theirs].reverse();
}
