import { ConvokeError } from "../../core/errors.js";
import { chanceOf, isWeak, recordFor } from "../../core/policy/records.js";
import * as is from "../../define/options.js";
import type { Services } from "../../runtime/services.js";
import type { RecordView, Template } from "../../views/types.js";
import { chainsOf } from "../lessons.js";
import { type FlowSteps, flowOf } from "../template-flow.js";

export const LEARNED = ["templates", "records", "corrections"] as const;

/** What one tenant's runs have taught Convoke. `app.learning()` gives one. */
export class Learning {
  readonly #store: Services["store"];
  readonly #catalog: Services["catalog"];

  constructor(
    { store, catalog }: Pick<Services, "store" | "catalog">,
    readonly tenant: string,
  ) {
    this.#store = store;
    this.#catalog = catalog;
  }

  /** Those that would save most if they were accepted come first. */
  templates(): Promise<Template[]> {
    return this.#store.templates(this.tenant).list();
  }

  /** Lets a template be reused, for the wordings named or else for all that it has now. */
  async accept(id: string, options: { by: string; wordings?: readonly string[] }): Promise<void> {
    is.checkOptions(
      "accept",
      { id, ...options },
      { id: is.required(is.label), by: is.required(is.label), wordings: is.listOf(is.label) },
    );
    if (await this.#store.templates(this.tenant).accept(id, options.by, options.wordings)) return;
    if ((await this.#find(id)).status !== "retired") throw unknown(id);
    throw new ConvokeError(
      "conflict",
      `The template "${id}" is retired, since it held values from its request. Export it as a flow, or drop it.`,
    );
  }

  async drop(id: string): Promise<void> {
    is.checkOptions("drop", { id }, { id: is.required(is.label) });
    if (!(await this.#store.templates(this.tenant).drop(id))) throw unknown(id);
  }

  /** A template as a flow, in the words of `convoke.yaml`. It takes the input that the team took. */
  async export(id: string): Promise<FlowSteps> {
    const template = await this.#find(id);
    const writers = template.plan.tasks
      .map(({ assignee }) => assignee)
      .filter((name) => this.#catalog.find(name)?.spec.writes ?? template.writes);
    return {
      description: template.wordings[0]?.text ?? "",
      input: template.input ?? this.#catalog.find(template.team)?.spec.input ?? {},
      ...flowOf(template.plan, new Set(writers)),
    };
  }

  async #find(id: string): Promise<Template> {
    const template = (await this.templates()).find((one) => one.id === id);
    if (!template) throw unknown(id);
    return template;
  }

  /** How each member, and each chain of two, has lately done for each router or team. */
  async records(): Promise<RecordView[]> {
    const all = await this.#store.records.all(this.tenant);
    return all.map(({ kind, member, shares }) => {
      const [assigner = kind] = kind.split(" ");
      const record = recordFor(shares);
      const people = isWeak(record) ? [] : [...new Set(shares.flatMap(({ person }) => person ?? []))];
      const weakFor = people.filter((person) => isWeak(recordFor(shares, person))).sort();
      return {
        for: assigner,
        member,
        isChain: kind === chainsOf(assigner),
        ...record,
        chance: chanceOf(record, 1),
        weak: isWeak(record),
        ...(weakFor.length > 0 && { weakFor }),
      };
    });
  }

  /** Forgets one kind of lesson, or all of them. What leads' plans taught their teams goes with "templates". */
  async reset(what?: (typeof LEARNED)[number]): Promise<void> {
    is.checkOptions("reset", { what }, { what: is.oneOf(...LEARNED) });
    await this.#store.forget(this.tenant, what ? [what] : LEARNED);
  }
}

function unknown(id: string): ConvokeError {
  return new ConvokeError(
    "not-found",
    `There is no template "${id}". It may have been dropped after a failure.`,
  );
}
