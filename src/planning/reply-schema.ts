import type { Json, JsonObject, JsonSchema } from "../core/json.js";
import { DEFAULT_LIMITS, readsDescription, readsRequests } from "../core/spec.js";
import { choicesOf } from "../schemas/keywords.js";
import { fits } from "./fit.js";
import { bound, closed, either, FREE, inputSchema } from "./input-schema.js";
import { matching, type Position, positionsOf } from "./positions.js";
import { shareRepeats } from "./share-schema.js";
import { answerType, listType, type Member, outputOf, type Wanted } from "./types.js";

/** Some providers bill the schema on every planning call. Past either size, inputs are left unconstrained. */
const MAX_TYPED_MEMBERS = DEFAULT_LIMITS.shortList;
const MAX_TYPED_CHARACTERS = 16_000;
/** Each position repeats the members' variants. Most plans are short, so few positions are worth their cost. */
const MAX_POSITIONS = 4;
const MAX_POSITION_CHARACTERS = 4_000;

/** It lets "$t1.total > 5" through. The checker explains that fault, where a grammar would cut it to "$t1.total". */
const FIELDS = '([.][^"\\\\.]{0,60}[^"\\\\. ]){0,8}';
const BOOLEAN: JsonSchema = { type: "boolean" };
const DESCRIPTION: JsonSchema = { type: "string", maxLength: 600 };

export interface PlanSchemaOptions {
  readonly maxTasks: number;
  readonly request?: Json;
  /** The team's output schema. Only a task whose result fits it can be marked as the answer. */
  readonly output?: JsonSchema;
  /** The ids of the finished tasks of earlier plans, which new tasks may name. */
  readonly finished?: readonly string[];
  /** The ids of all tasks of earlier plans. New tasks are numbered on from them. */
  readonly used?: readonly string[];
  readonly given?: readonly { readonly name: string }[];
  /** Whether the lead may ask to plan again. */
  readonly more?: boolean;
  /** Leaves out the goal and the constraints. */
  readonly tasksOnly?: boolean;
  /** Present where the lead must say whether to withdraw earlier work: the ids of that work's calls. */
  readonly withdraws?: readonly string[];
  /** With `withdraws`: words that the lead must begin by repeating. */
  readonly now?: string;
}

/** Whether only words pass through the team, so that a plan has no list to repeat over and no field to read. */
export function isPlain(members: readonly Member[], { request }: { readonly request?: Json }): boolean {
  const isWords = (output?: JsonSchema): boolean =>
    !output || (output.type === "string" && !choicesOf(output));
  const takesAndGivesWords = (one: Member): boolean =>
    readsRequests(one) && !one.input && isWords(one.output);
  return typeof request === "string" && members.every(takesAndGivesWords);
}

/**
 * Guides a lead's reply; `checkPlan` judges it. A server that turns this into a grammar makes the model
 * write these keys in this order, the required ones first. Prose is bounded, since a small model loops in it.
 */
export function planSchema(members: readonly Member[], options: PlanSchemaOptions): JsonSchema {
  const sizeOf = (schema: JsonSchema): number => JSON.stringify(schema).length;
  const typed =
    members.length <= MAX_TYPED_MEMBERS &&
    sizeOf(schemaWith(1, true, members, options)) <= MAX_TYPED_CHARACTERS;
  const smallest = schemaWith(1, typed, members, options);
  for (let count = Math.min(MAX_POSITIONS, options.maxTasks); count > 1; count--) {
    const schema = schemaWith(count, typed, members, options);
    if (sizeOf(schema) - sizeOf(smallest) <= MAX_POSITION_CHARACTERS) return schema;
  }
  return smallest;
}

function schemaWith(
  count: number,
  typed: boolean,
  members: readonly Member[],
  options: PlanSchemaOptions,
): JsonSchema {
  const { maxTasks, finished = [], used = [], withdraws } = options;
  const given = (options.given ?? []).map(({ name }) => name);
  const answer = answerType(options.output);
  const plain = isPlain(members, options);
  const variants = positionsOf(count, maxTasks, finished, [...finished, ...used, ...given]).flatMap(
    (position) =>
      variantsAt(position, members, (member) =>
        plain ? plainWork(member, position, answer) : fullWork(member, position, answer, given, typed),
      ),
  );
  // A requester may have no member to use. The lead can then only answer.
  const tasks: JsonObject =
    variants.length > 0
      ? { items: either(variants), ...bound("maxItems", maxTasks) }
      : { items: FREE, maxItems: 0 };
  const preamble: JsonObject = options.tasksOnly
    ? {}
    : {
        ...(withdraws && earlierWork(withdraws, options.now)),
        goal: { type: "string", maxLength: 300 },
        constraints: { type: "array", items: { type: "string", maxLength: 200 }, maxItems: 6 },
      };
  const properties = {
    ...preamble,
    tasks: { type: "array", ...tasks },
    ...(options.more && { more: BOOLEAN }),
  };
  return shareRepeats(closed(properties, [...Object.keys(preamble), "tasks"]));
}

function earlierWork(calls: readonly string[], now?: string): JsonObject {
  const whole = { enum: ["stop", "continue"] };
  const earlier = calls.length > 1 ? either([whole, { type: "array", items: { enum: calls } }]) : whole;
  return { now: now ? { enum: [now] } : { type: "string", maxLength: 150 }, earlier };
}

/** One way to give a member a task: the keys that follow `assignee`. */
interface Work {
  readonly keys: JsonObject;
  readonly required: readonly string[];
}

/** Members that are given work in the same way share a variant, as all agents with no input schema do. */
function variantsAt(
  position: Position,
  members: readonly Member[],
  waysFor: (member: Member) => Work[],
): JsonSchema[] {
  const groups = new Map<string, { work: Work; names: string[] }>();
  for (const member of members) {
    for (const work of waysFor(member)) {
      const key = JSON.stringify(work);
      groups.set(key, { work, names: [...(groups.get(key)?.names ?? []), member.name] });
    }
  }
  return Array.from(groups.values(), ({ work, names }) =>
    closed({ task_id: position.id, assignee: { enum: names }, ...work.keys }, [
      "task_id",
      "assignee",
      ...work.required,
    ]),
  );
}

function plainWork(member: Member, { wholeInput, dependsOn }: Position, answer: Wanted): Work[] {
  const keys = { description: DESCRIPTION, input: wholeInput, ...(dependsOn && { depends_on: dependsOn }) };
  return [withAnswers({ keys, required: ["description", "input"] }, fits(outputOf(member), answer))];
}

function fullWork(
  member: Member,
  { readable, dependsOn }: Position,
  answer: Wanted,
  given: readonly string[],
  typed: boolean,
): Work[] {
  const pattern = `[$](${[...readable, ...given, "input", "item"].join("|")})${FIELDS}`;
  const [reference, condition] = [matching(pattern), matching(`!?${pattern}`)];
  const briefed = readsDescription(member);
  const brief = {
    ...(briefed && { description: DESCRIPTION }),
    input: typed ? inputFor(member, reference) : FREE,
  };
  const required = briefed ? ["description", "input"] : member.input ? ["input"] : [];
  const rest = { when: condition, ...(dependsOn && { depends_on: dependsOn }), optional: BOOLEAN };
  const keys = { ...brief, each: reference, where: condition, ...rest };
  const oneFits = fits(outputOf(member), answer);
  const listFits = fits(listType(outputOf(member)), answer);
  if (oneFits === listFits) return [withAnswers({ keys, required }, oneFits)];
  // With `each` the task gives a list, so whether it can be the answer depends on that key.
  return [
    withAnswers({ keys: { ...brief, ...rest }, required }, oneFits),
    withAnswers({ keys, required: [...required, "each"] }, listFits),
  ];
}

/** The key is required, since a small model leaves out whatever it may. */
function withAnswers(work: Work, mayAnswer: boolean): Work {
  return mayAnswer
    ? { keys: { ...work.keys, answers: BOOLEAN }, required: [...work.required, "answers"] }
    : work;
}

function inputFor(member: Member, reference: JsonSchema): JsonSchema {
  if (member.input || !readsDescription(member)) return inputSchema(member.input, reference);
  // The task's description says what to do, so its input can only be data.
  return either([reference, { type: "array", items: reference, maxItems: 4 }, { type: "null" }]);
}
