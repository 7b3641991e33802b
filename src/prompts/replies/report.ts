/** Reads a model's report on its work, and checks it against the journal. */
import type { Claim } from "../../core/events.js";
import { isObject, isProse, type Json, type JsonObject, preview, textOf } from "../../core/json.js";
import { type Checked, type ModelReply, textOfParts } from "../../core/model.js";
import { readJson } from "../../models/read-json.js";
import { faulty, type OutputCheck, type Read } from "../conversation.js";
import { readOutput } from "./output.js";
import { isStatus, type Reporting, type Status, statusesOf } from "./reporting.js";

const SUMMARY_LENGTH = 400;

export interface Report {
  readonly claim: Claim;
  /** The status in the model's own word, where it gave one. */
  readonly said?: Status;
  readonly value?: Json;
}

/** The arguments of the reply tool, or a whole reply of that shape. */
export async function checkReport(
  given: Json,
  reporting: Reporting,
  check: OutputCheck,
): Promise<Checked<Report>> {
  const fields: JsonObject = isObject(given) ? given : {};
  const { text, data = text, summary, confidence: sureness, doubts, rest } = fields;
  const statuses = statusesOf(reporting);
  const said = fields.status ?? (statuses.length === 1 ? "done" : undefined);
  // Any member may fail, though one that writes is offered more telling words.
  if (!isStatus(said) || !(statuses.includes(said) || (reporting.isMember && said === "failed")))
    return refuse(`"status" must be one of: ${statuses.join(", ")}.`);
  const confidence = Number(sureness ?? 1);
  if (!(confidence >= 0 && confidence <= 1)) return refuse('"confidence" must be a number from 0 to 1.');
  const common = {
    summary: typeof summary === "string" ? summary : undefined,
    doubts: typeof doubts === "string" ? doubts : undefined,
    rest: reporting.handsBack && typeof rest === "string" ? restOf(rest) : undefined,
  };
  if (said === "declined" || said === "false-premise" || said === "failed" || said === "unfinished") {
    const why =
      common.summary ?? (typeof data === "string" && data !== "" ? preview(data, SUMMARY_LENGTH) : undefined);
    return { ok: true, value: { claim: { ...common, status: said, summary: why }, said } };
  }
  const answer = data ?? (isProse(reporting.output) ? summary : null);
  if (answer === undefined || (isProse(reporting.output) && textOf(answer).trim() === ""))
    return refuse("It gives no answer.");
  const checked = await check(answer);
  const undone = said === "not-allowed" || said === "not-possible" ? said : undefined;
  // Work that was not done may have no result of the right type. To demand one would have it made up.
  if (!checked.ok && answer === null && said !== "done")
    return { ok: true, value: { claim: { ...common, status: "failed" }, said } };
  if (!checked.ok) return checked;
  return {
    ok: true,
    value: { claim: { ...common, status: "done", confidence, undone }, said, value: checked.value },
  };
}

/** Models that are told to leave a field empty often write a word for nothing. */
function restOf(written: string): string {
  const bare = written.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return ["", "none", "nothing", "null", "na", "无", "没有"].includes(bare) ? "" : written.trim();
}

function refuse(fault: string): Checked<never> {
  return { ok: false, faults: [fault] };
}

/** A reply with no call: the answer itself, or a report around it. */
export async function readText(
  reply: ModelReply,
  reporting: Reporting,
  check: OutputCheck,
): Promise<Checked<Report>> {
  const text = textOfParts(reply.parts);
  // Prose may quote JSON, which must not be mistaken for its report.
  const mayBeReport = !isProse(reporting.output) || /^(```\w*\s*)?\{[\s\S]*\}(\s*```)?$/.test(text.trim());
  if (!mayBeReport || statusesOf(reporting).length === 1) {
    const { reading, value } = await readOutput(reply, reporting.output, check);
    return reading.kind === "faults"
      ? { ok: false, faults: reading.faults }
      : { ok: true, value: { claim: { status: "done" }, value } };
  }
  const reportOf = async (value: Json): Promise<Checked<Report>> => {
    if (isReport(value, reporting)) return checkReport(value, reporting, check);
    const checked = await check(isProse(reporting.output) ? textOf(value) : value);
    return checked.ok ? { ok: true, value: { claim: { status: "done" }, value: checked.value } } : checked;
  };
  const found = await readJson(text, reply.finish, async (value) => {
    const report = await reportOf(value);
    return report.ok ? { ok: true, value } : report;
  });
  return found.ok ? reportOf(found.value) : found;
}

function isReport(value: Json, { output }: Reporting): boolean {
  if (!isObject(value) || !isStatus(value.status)) return false;
  const { status, summary = "", data, text, confidence, doubts, rest, ...others } = value;
  // An output may have a status and a summary of its own. Then only `data` marks a report.
  if (!("data" in value) && isObject(output?.properties) && "status" in output.properties) return false;
  return (
    typeof summary === "string" && (status !== "done" || "data" in value || Object.keys(others).length === 0)
  );
}

export function readOf(report: Checked<Report>): Read {
  if (!report.ok) return faulty(...report.faults);
  return { reading: { kind: "result", ...report.value.claim }, value: report.value.value };
}
