import { isList, isObject, type Json } from "./json.js";

/** What a lead writes, `convoke plan` prints and `convoke run --plan` takes. */
export type Plan = {
  readonly goal?: string;
  readonly constraints?: readonly string[];
  readonly tasks: readonly PlanTask[];
  /** The task whose output is the answer, the tasks whose replies are joined into it, or its fields as references. */
  readonly returns?: string | readonly string[] | { readonly [field: string]: Json };
  /** When these tasks are done, the lead sees their results and plans again. */
  readonly more?: boolean;
};

export type PlanTask = {
  readonly task_id: string;
  readonly assignee: string;
  readonly description?: string;
  /** Literals and references. */
  readonly input?: Json;
  /** In a checked plan this is complete: it includes every task that a reference names. */
  readonly depends_on?: readonly string[];
  readonly optional?: boolean;
  readonly estimated_steps?: number;
  /** A reference to a list. The member runs once for each item, which `input` reads as `$item`. */
  readonly each?: string;
  /** A condition: the task is skipped unless it holds. */
  readonly when?: string;
  /** A condition on each item: only those for which it holds are worked on. */
  readonly where?: string;
};

/** Tells a plan that was checked before it was journalled from the other values that may stand there. */
export function isPlan(value: Json | undefined): value is Plan {
  return isObject(value) && isList(value.tasks);
}
