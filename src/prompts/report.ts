import type { MemberStatus } from "../core/events.js";
import { around, isObject, type Json, type JsonSchema } from "../core/json.js";
import { type Checked, type ModelReply, textOfParts } from "../core/model.js";
import { readJson } from "../models/read-json.js";
import { describeSchema } from "../schemas/describe.js";
import { faulty, type OutputCheck, type Read } from "./conversation.js";
import { isProse, readOutput } from "./output.js";

/** A team member's result: `{ status, summary, data, confidence }`. */
const STATUSES: readonly MemberStatus[] = ["done", "declined", "false-premise", "failed"];

const OTHERWISE =
  '"declined" if the task is not yours to do, "false-premise" if it assumes something that proves untrue, or "failed"';

export function reportRule(output: JsonSchema | undefined, inPlan: boolean): string {
  const doubts = inPlan ? ' If a result that you were given looks wrong, add "doubts": its task id.' : "";
  if (isProse(output)) {
    return `Answer in plain text. If you cannot do the task, reply only {"status": …, "summary": why}, with the status ${OTHERWISE}. If you are unsure of your answer, reply {"status": "done", "data": the answer, "summary": why, "confidence": 0 to 1}.${doubts}`;
  }
  return `Give your answer as JSON only: {"status": "done", "summary": one sentence, "data": ${describeSchema(output)}, "confidence": 0 to 1}. If you cannot do the task, data is null and the status is ${OTHERWISE}.${doubts}`;
}

export function reportSchema(output: JsonSchema): JsonSchema {
  return around(output, (data) => ({
    type: "object",
    properties: {
      status: { type: "string", enum: STATUSES },
      summary: { type: "string", maxLength: 400 },
      data: { anyOf: [data, { type: "null" }] },
      confidence: { type: "number", minimum: 0, maximum: 1 },
      doubts: { type: "string", maxLength: 64 },
    },
    required: ["status", "summary", "data", "confidence"],
    additionalProperties: false,
  }));
}

type Report = { status: MemberStatus; summary?: string; data?: Json; confidence?: Json; doubts?: Json };

/** A member that gives its data bare, with no report around it, has still done its task. */
export async function readReport(
  reply: ModelReply,
  output: JsonSchema | undefined,
  check: OutputCheck,
): Promise<Read> {
  const prose = isProse(output);
  const checkReport = async (value: Json): Promise<Checked> => {
    const wrapped = isReport(value) && !isOutputItself(value, output);
    if (!wrapped && prose) return { ok: false, faults: [] };
    const report: Report = wrapped ? value : { status: "done", data: value };
    if (report.status !== "done") return { ok: true, value: report };
    const checked = await check(report.data ?? (prose ? report.summary : undefined) ?? null);
    return checked.ok ? { ok: true, value: { ...report, data: checked.value } } : checked;
  };
  const found = await readJson(textOfParts(reply.parts), reply.finish, checkReport);
  if (!found.ok) return prose ? readOutput(reply, output, check) : faulty(...found.faults);
  const { status, summary, data, confidence, doubts }: Report = isReport(found.value)
    ? found.value
    : { status: "failed" };
  const stated = typeof confidence === "number" ? Math.min(Math.max(confidence, 0), 1) : undefined;
  return {
    reading: {
      kind: "result",
      status,
      summary,
      confidence: stated,
      doubts: typeof doubts === "string" ? doubts : undefined,
    },
    value: data,
  };
}

function isReport(value: Json): value is Report {
  if (!isObject(value) || !STATUSES.some((status) => status === value.status)) return false;
  const { status, summary = "", data, confidence, doubts, ...rest } = value;
  return typeof summary === "string" && Object.keys(rest).length === 0;
}

/** An output may have a status and a summary of its own. Then only `data` marks a report. */
function isOutputItself(report: Report, output: JsonSchema | undefined): boolean {
  return !("data" in report) && isObject(output?.properties) && "status" in output.properties;
}
