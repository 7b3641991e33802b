import type { MemberStatus } from "../core/events.js";
import { around, isObject, type Json, type JsonSchema, textOf } from "../core/json.js";
import { type Checked, type ModelReply, textOfParts } from "../core/model.js";
import { readJson, withoutReasoning } from "../models/read-json.js";
import { describeSchema } from "../schemas/describe.js";
import { faulty, type OutputCheck, type Read } from "./conversation.js";
import { isProse, readOutput } from "./output.js";

/** A team member's result: `{ status, summary, data, confidence }`. */
const STATUSES: readonly MemberStatus[] = ["done", "declined", "false-premise", "failed"];

const OTHERWISE =
  '"declined" (not your job), "false-premise" (the task assumes something untrue) or "failed"';

export function reportRule(output: JsonSchema | undefined, inPlan: boolean): string {
  const doubts = inPlan ? ' If a given result looks wrong, add "doubts":its task id.' : "";
  if (isProse(output)) {
    return `Answer in plain text. If you cannot do the task, reply only {"status":…,"summary":why}, with status ${OTHERWISE}. If unsure, reply {"status":"done","data":your answer,"summary":why,"confidence":0 to 1}.${doubts}`;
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
  const text = textOfParts(reply.parts);
  // Prose may quote JSON, and what it quotes must not speak for it.
  if (prose && !/^(```\w*\s*)?\{[\s\S]*\}(\s*```)?$/.test(withoutReasoning(text).trim()))
    return readOutput(reply, output, check);
  const checkReport = async (value: Json): Promise<Checked> => {
    const report: Report =
      isReport(value) && !isOutputItself(value, output)
        ? value
        : { status: "done", data: prose ? textOf(value) : value };
    const confidence = Number(report.confidence ?? 1);
    if (!(confidence >= 0 && confidence <= 1))
      return { ok: false, faults: ['"confidence" must be a number from 0 to 1.'] };
    if (report.status !== "done") return { ok: true, value: report };
    const data = report.data ?? (prose ? report.summary : null);
    if (data === undefined)
      return { ok: false, faults: ["It says that the task is done, and gives no answer."] };
    const checked = await check(data);
    return checked.ok ? { ok: true, value: { ...report, confidence, data: checked.value } } : checked;
  };
  const found = await readJson(text, reply.finish, checkReport);
  if (!found.ok) return faulty(...found.faults);
  const { status, summary, data, confidence, doubts }: Report = isReport(found.value)
    ? found.value
    : { status: "failed" };
  const reading = { kind: "result", status, summary, confidence: Number(confidence ?? 1) } as const;
  return { reading: { ...reading, doubts: typeof doubts === "string" ? doubts : undefined }, value: data };
}

function isReport(value: Json): value is Report {
  if (!isObject(value) || !STATUSES.some((status) => status === value.status)) return false;
  const { status, summary = "", data, confidence, doubts, ...rest } = value;
  return (
    typeof summary === "string" && (status !== "done" || "data" in value || Object.keys(rest).length === 0)
  );
}

/** An output may have a status and a summary of its own. Then only `data` marks a report. */
function isOutputItself(report: Report, output: JsonSchema | undefined): boolean {
  return !("data" in report) && isObject(output?.properties) && "status" in output.properties;
}
