import { textOf } from "../core/json.js";
import type { AskKind } from "../core/policy/asks.js";
import type { Stopped } from "../core/thread/earlier.js";
import { describeSchema } from "../schemas/describe.js";
import type { Ask, EarlierRejection, Outcome, ThreadMessage, Waiting } from "../views/types.js";
import type { Flags } from "./flags.js";
import { excerpt, type Fields, fields, listed, moment, oneLine, spending, valueText } from "./format.js";
import { commandLine } from "./hints.js";
import { jsonText, print, say } from "./output.js";

/** What each decision means for a kind of ask. A decision that is not listed is not allowed. */
export interface Choices {
  readonly approve?: string;
  readonly edit?: string;
  readonly answer?: string;
  readonly reject?: string;
}

const CHOICES: Readonly<Record<AskKind, Choices>> = {
  approval: { approve: "Approve", edit: "Approve with other arguments", reject: "Reject" },
  "plan-review": { approve: "Run the plan", edit: "Run an edited plan", reject: "Send it back" },
  "write-conflict": { approve: "Write this too", reject: "Reject" },
  question: { answer: "Answer", reject: "Decline" },
  escalation: { approve: "Try again", answer: "Give guidance or a result", reject: "Give up" },
  "outcome-unknown": { approve: "Repeat it", answer: "Record its result", reject: "Give it up" },
  budget: { approve: "Let it go on", answer: "Set a new total", reject: "Stop" },
  doubt: { approve: "Accept it", answer: "Give another result", reject: "Reject" },
  deadlock: { answer: "Give the result", reject: "Give up" },
  confirm: { approve: "Yes", reject: "No" },
  takeover: {},
  routing: { answer: "Name the member", reject: "Give up" },
};

export function choicesOf({ kind, schema }: Ask): Choices {
  const { answer, ...others } = CHOICES[kind];
  return schema ? CHOICES[kind] : others;
}

/** Prints the answer, or why there is none, on stdout and the rest on stderr. With --json, all goes to stderr. */
export function reportOutcome(
  outcome: Omit<Outcome, "status"> & Pick<Outcome, "status">,
  flags: Flags,
): void {
  const { id, status, output, error, asks, waits, usage, stopped } = outcome;
  const result = flags.json ? say : print;
  const caveats = fields(caveatsOf(outcome));
  if (caveats) say(caveats);
  say(`Run ${id} ${status === "failed" ? "failed" : `is ${status}`}: ${spending(usage)}.`);
  if (output !== undefined && !flags.json) print(valueText(output));
  for (const ask of asks) result(`\n${askText(ask, flags)}`);
  for (const wait of waits) result(`\n${waitText(id, wait, flags)}`);
  if (stopped) result(stoppedText(stopped));
  if (!error || (stopped && status === "cancelled")) return;
  const retries = status !== "cancelled" && error.code !== "missing-code";
  const lines = {
    At: error.path,
    Cause: `${error.message} (${error.code})`,
    Details: commandLine(flags, "show", [id]),
    Retry: retries && commandLine(flags, "retry", [id]),
  };
  say(fields(lines, "  "));
}

function stoppedText({ why, by, reason }: Stopped): string {
  if (why === "withdrawn") return `The run ${by} withdrew what was left of it. ${reason ?? ""}`.trimEnd();
  if (why === "replaced") return `Another message came straight after it, and the run ${by} answers both.`;
  return `The message is in the thread, for ${by || "staff"} to answer. No model answers until the thread is handed back.`;
}

/** Further lines are indented, so that no text can pass for another message. */
export function messageText({ seq, from, by, at, text }: ThreadMessage): string {
  const who = by === from ? from : `${by} (${from})`;
  return `${seq}. ${who}, ${moment(at)}: ${text.replaceAll("\n", "\n    ")}`;
}

/** What a reader should know before relying on the answer. */
export function caveatsOf(outcome: Omit<Outcome, "status">): Fields {
  const { confidence = 1, writes, missing, citations = [], doubts, dissent, alerts } = outcome;
  return {
    Confidence: confidence < 1 && String(confidence),
    Writes: listed(
      writes,
      ({ tool, summary, replayed }) =>
        `${tool}${replayed ? " (not made again)" : ""}${summary ? `: ${summary}` : ""}`,
    ),
    Missing: listed(missing, ({ path, message }) => `${path}: ${message}`),
    Cites: listed(citations, ({ source }) => source),
    Doubts: listed(doubts, ({ path, confidence, reason }) => `${path} (${confidence}): ${reason}`),
    Dissent: listed(dissent, ({ member, panel, proposal }) => `${member}, on ${panel}: ${textOf(proposal)}`),
    Alerts: listed(alerts, ({ path, message }) => `${path}: ${message}`),
  };
}

/** An ask, and the commands that decide it. */
export function askText(ask: Ask, flags: Flags): string {
  const { approve, answer, reject } = choicesOf(ask);
  const commands = {
    ...(approve && { [approve]: commandLine(flags, "approve", [ask.id]) }),
    ...(answer && { [answer]: commandLine(flags, "answer", [ask.id, "VALUE"]) }),
    ...(reject && { [reject]: commandLine(flags, "reject", [ask.id], { reason: "WHY" }) }),
    ...(ask.kind === "takeover" && threadCommands(ask.thread ?? "", flags)),
  };
  return `${askHeading(ask)}\n${fields({ ...askFacts(ask), ...commands }, "  ")}`;
}

function threadCommands(thread: string, flags: Flags): Fields {
  const line = (name: string, ...more: string[]): string =>
    commandLine(flags, "threads", [name, thread, ...more]);
  return {
    Read: line("messages"),
    "Take over": line("take-over"),
    Write: line("post", "TEXT"),
    "Hand back": line("hand-back"),
  };
}

export function askHeading({ kind, message }: Ask): string {
  return `[${kind}] ${oneLine(message)}`;
}

/** The input is never truncated, since it is what the person approves. */
export function askFacts(ask: Ask): Fields {
  const { id, kind, run, path, input, context, schema, to, expiresAt, escalateTo } = ask;
  const compact = input === undefined ? "" : jsonText(input);
  return {
    Ask: id,
    Run: kind !== "takeover" && `${run}, at ${path}`,
    Thread: ask.thread,
    Rejected: listed(ask.rejections ?? [], (earlier) => rejectionText(ask, earlier)),
    Request: context.request !== "null" && excerpt(context.request, 300),
    Goal: excerpt(context.goal ?? "", 300),
    Task: excerpt(context.task ?? "", 300),
    Input: kind !== "escalation" && (compact.length > 80 ? jsonText(input, 2) : compact),
    Takes: kind !== "question" && schema && excerpt(describeSchema(schema), 300),
    Since: ask.saidSince?.map(messageText).join("\n"),
    For: to,
    Expires: expiresAt && `${moment(expiresAt)}${escalateTo ? `, then goes to ${escalateTo}` : ""}`,
  };
}

function rejectionText(ask: Ask, { run, subject, input, by, reason, at }: EarlierRejection): string {
  const differs = input !== undefined && jsonText(input) !== jsonText(ask.input ?? null);
  const what = `${subject}${differs ? ` ${excerpt(jsonText(input), 200)}` : ""}`;
  return `${what}, by ${by} at ${moment(at)}${run === ask.run ? "" : ` in ${run}`}: ${reason}`;
}

export function waitText(run: string, { path, signal, until }: Waiting, flags: Flags): string {
  const lines = {
    Until: until && moment(until),
    ...(signal === undefined
      ? { Then: commandLine(flags, "resume", [run]) }
      : { Send: commandLine(flags, "signal", [run, oneLine(signal)]) }),
  };
  const what = signal === undefined ? "a time" : `the signal "${oneLine(signal)}"`;
  return `[wait] ${path} waits for ${what}.\n${fields(lines, "  ")}`;
}
