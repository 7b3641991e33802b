import { isObject, type Json } from "../../json.js";
import { outputOf, type RouterTask, type Task } from "../../state.js";
import { type Language, say, type Words } from "../../words/say.js";

export type Stage = "rules" | "classifier" | "model" | "auction" | "person";

/** A router's decision, and why. */
export type Routing = {
  readonly stage: Stage;
  readonly choice?: string;
  readonly scores: { readonly [member: string]: number };
  readonly reason: Words;
  /** Set where a rule or the input's type chose the member. Other choices, except a person's, are guesses. */
  readonly ruled?: true;
};

/** What one stage made of a request. */
export type StageResult = Routing & {
  readonly shortlist: readonly string[];
  /** From the first stage: all whom a person may choose. */
  readonly choices?: readonly string[];

  /** Set where a person had corrected the routing of this exact request. */
  readonly taught?: true;
  /** Set where a model has chosen only a category. */
  readonly narrowed?: true;
};

/** The results of the stages that ran before the child `before`. */
export function picksOf({ children }: RouterTask, before = children.length): StageResult[] {
  return children.slice(0, before).flatMap((child) => {
    if (child.kind === "model") return child.reply?.reading.kind === "pick" ? [child.reply.reading.pick] : [];
    const output = child.kind === "builtin" ? outputOf(child) : undefined;
    return isPick(output) ? [output] : [];
  });
}

export function isPick(value: Json | undefined): value is StageResult {
  return isObject(value) && "shortlist" in value;
}

/** A member that the router handed its request to. */
export function isWork({ role }: Task): boolean {
  return role === "work";
}

/** A task's output as it is shown or recorded. That of a routing stage has its reason worded. */
export function outputIn(task: Task, language?: Language): Json | undefined {
  const output = outputOf(task);
  const isStage = task.parent?.kind === "router" && !isWork(task) && isPick(output);
  return isStage ? { ...output, reason: say(output.reason, language) } : output;
}
