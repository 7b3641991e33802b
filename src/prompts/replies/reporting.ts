/** What a model must say of its work besides the answer, and how it is told so. */
import { around, isProse, type JsonObject, type JsonSchema } from "../../core/json.js";
import { describeSchema } from "../../schemas/describe.js";
import type { Offer } from "./calls.js";
import { outputRule } from "./output.js";

export interface Reporting {
  readonly output?: JsonSchema;
  /** The name of the tool through which it reports. Without one, its whole reply is the report, under a schema. */
  readonly tool?: string;
  /** It works for a lead, a panel or a router, to whom it may hand the task back. */
  readonly isMember?: boolean;
  /** The request may ask for writes, so it says what became of them. */
  readonly writes?: boolean;
  /** It is told to end with a report, since prose alone would leave unsaid what was not done. */
  readonly mustReport?: boolean;
  /** It reads the whole request, and so says what else that asks for. */
  readonly handsBack?: boolean;
  /** It was given other tasks' results, and may name one that looks wrong. */
  readonly mayDoubt?: boolean;
  /** It is a lead with a round left. */
  readonly mayPlanOn?: boolean;
  /** Present where its reply may come with its last writes: the fields of their results that it can quote. */
  readonly receipts?: readonly string[];
}

const MEANINGS = {
  done: "",
  "nothing-asked": "no change was wanted",
  "not-allowed": "",
  "not-possible": "a change is left undone",
  declined: "not your job",
  "false-premise": "",
  failed: "",
  unfinished: "your members can still do work that was asked for",
} as const;

export type Status = keyof typeof MEANINGS;

export function isStatus(value: unknown): value is Status {
  return typeof value === "string" && Object.hasOwn(MEANINGS, value);
}

export function statusesOf({ writes, isMember, mayPlanOn }: Reporting): Status[] {
  return [
    "done",
    ...(writes ? (["nothing-asked", "not-allowed", "not-possible"] as const) : []),
    ...(isMember ? (["declined", "false-premise"] as const) : []),
    ...(isMember && !writes ? (["failed"] as const) : []),
    ...(mayPlanOn ? (["unfinished"] as const) : []),
  ];
}

/** "reply", unless one of the user's tools has that name. */
export function replyToolName(taken: readonly string[], name = "reply"): string {
  return taken.includes(name) ? replyToolName(taken, `${name}_`) : name;
}

export function reportSchema(reporting: Reporting): JsonSchema {
  const { output, tool, isMember, handsBack, mayDoubt } = reporting;
  const statuses = statusesOf(reporting);
  const build = (answer: JsonObject): JsonSchema => {
    const required = {
      ...(statuses.length > 1 && { status: { type: "string", enum: statuses } }),
      ...answer,
      ...(handsBack && { rest: { type: "string" } }),
    };
    const optional = {
      ...(isMember && { confidence: { type: "number" } }),
      ...(mayDoubt && { doubts: { type: "string" } }),
    };
    const closed = tool === undefined && { additionalProperties: false };
    return {
      type: "object",
      properties: { ...required, ...optional },
      required: Object.keys(required),
      ...closed,
    };
  };
  if (output === undefined || isProse(output)) return build({ text: { type: "string" } });
  if (statuses.length === 1) return around(output, (data) => build({ data }));
  return around(output, (data) =>
    build({ summary: { type: "string", maxLength: 400 }, data: { anyOf: [data, { type: "null" }] } }),
  );
}

export function replyOffer(reporting: Reporting): Offer[] {
  const { tool: name } = reporting;
  return name === undefined
    ? []
    : [{ name, description: "Ends your work.", input: reportSchema(reporting), builtin: "reply" }];
}

/** `onlyCalls` is for a model whose every turn is a list of calls, so that it cannot answer in any other way. */
export function reportRule(reporting: Reporting, onlyCalls: boolean): string | false {
  const { output, tool, isMember, handsBack, mayDoubt, receipts } = reporting;
  const statuses = statusesOf(reporting);
  if (tool === undefined && statuses.length === 1) return outputRule(output);
  const meanings = statuses.map((status) => (MEANINGS[status] ? `${status} (${MEANINGS[status]})` : status));
  const opening =
    tool === undefined
      ? `Give your answer as JSON only: {"status": "done", "summary": one sentence, "data": ${describeSchema(output)}}. If you cannot do the task, data is null.`
      : onlyCalls || !isProse(output) || reporting.mustReport
        ? `End by calling ${tool}.`
        : `Answer in plain text, or call ${tool} if all is not well.`;
  return [
    opening,
    statuses.length > 1 && `status: ${meanings.join(", ")}.`,
    handsBack && 'rest: what else is asked that is not your job, or "".',
    isMember && "confidence: 0 to 1, if unsure.",
    mayDoubt && "doubts: the id of a task whose result looks wrong.",
    receipts && !onlyCalls && earlyRule(receipts),
  ]
    .filter(Boolean)
    .join(" ");
}

function earlyRule(fields: readonly string[]): string {
  const quoted = fields.length > 0 ? ` or {1.FIELD} for its ${fields.join(", ")}` : "";
  return `Call it along with your last changes: it is sent only if they succeed. There, write no amounts, but {1} for the first call's receipt${quoted}.`;
}
