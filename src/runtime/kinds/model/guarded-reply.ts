/** What is stored of a reply from an agent that has an output guard. What the guard removes must not be. */
import type { CallReading, Claim } from "../../../core/events.js";
import { isProse, type Json, textOf } from "../../../core/json.js";
import { writesUnder } from "../../../core/kinds/tool/writes.js";
import { type ModelReply, type ReplyPart, textOfParts } from "../../../core/model.js";
import type { ModelTask } from "../../../core/state.js";
import type { Runnable } from "../../../define/runnable.js";
import { reportingOf } from "../../../prompts/agent/turn.js";
import type { Conversation, Read } from "../../../prompts/conversation.js";
import { contextOf, guarded } from "../../user-code.js";

type Stored = Read & ModelReply;

export async function guardReply(
  agent: Runnable,
  task: ModelTask,
  conversation: Conversation,
  reply: Stored,
): Promise<Stored> {
  const { reading } = reply;
  const guard = (value: Json): Promise<Json> => guarded(agent, "output", value, contextOf(task.owner));
  // A guard for a typed answer cannot be shown loose words, so those are dropped, as are any that it refuses.
  const guardWords = async (words = ""): Promise<string> =>
    words && isProse(agent.spec.output) ? guard(words).then(textOf, () => "") : "";
  const scrub = scrubber(conversation, reply);
  if (reading.kind === "calls") {
    const calls = reading.calls.map((call) => (call.fault ? { ...call, fault: scrub(call.fault) } : call));
    return { ...reply, reading: { ...reading, calls }, parts: callsAlone(task, reply.parts, calls) };
  }
  if (reading.kind === "faults") {
    const text = await guardWords(textOfParts(reply.parts));
    const faults = reading.faults.map(scrub);
    return { ...reply, reading: { ...reading, faults }, parts: [{ type: "text", text }] };
  }
  if (reading.kind !== "result") return reply;
  const isDone = reading.status === "done";
  const value = isDone ? await guard(reply.value ?? null) : undefined;
  const summary = isDone ? undefined : (await guardWords(reading.summary)) || undefined;
  const claim = { ...reading, summary, rest: reading.rest && "A part of the request that is not its job." };
  return { ...reply, reading: claim, value, parts: partsFor(task, claim, value) };
}

/** A fault may quote the value that it is about. This blanks what it quotes of the reply, apart from our own names. */
function scrubber({ system, tools, schema }: Conversation, { parts }: ModelReply): (fault: string) => string {
  const said = JSON.stringify(parts).replaceAll("\\", "");
  const ours = JSON.stringify([system, tools, schema]);
  return (fault) =>
    fault.replace(/(?<=")[^"]+(?=")|\d{4,}/g, (quoted) => {
      const start = quoted.replaceAll("\\", "").replace(/…$/, "");
      return said.includes(start) && !ours.includes(start) ? "…" : quoted;
    });
}

/** The guarded answer in the form in which it came, so that a replay reads it as this run did. */
function partsFor({ owner, call }: ModelTask, claim: Claim, value: Json | undefined): ReplyPart[] {
  const { undone, rest, summary } = claim;
  const reporting = owner.kind === "agent" ? reportingOf(owner, call?.constrained) : {};
  const { tool: name } = reporting;
  const wrote = !reporting.writes || writesUnder(owner).length > 0;
  const status = claim.status === "done" ? (undone ?? (wrote ? "done" : "nothing-asked")) : claim.status;
  const input = { status, data: value, summary, rest };
  if (name === undefined)
    return [{ type: "text", text: value === undefined ? JSON.stringify(input) : textOf(value) }];
  if (call?.constrained)
    return [{ type: "text", text: JSON.stringify({ calls: [{ name, arguments: input }] }) }];
  return [{ type: "call", id: "guarded", name, arguments: JSON.stringify(input) }];
}

/** A turn of calls without its text, which a guarded agent never sends. Reasoning stays: providers require it back. */
function callsAlone(
  { owner, call }: ModelTask,
  parts: readonly ReplyPart[],
  calls: readonly CallReading[],
): ReplyPart[] {
  if (call?.constrained) {
    const asked = calls.map((one) => ({
      name: one.name,
      arguments: one.fault === undefined ? one.input : {},
    }));
    return [{ type: "text", text: JSON.stringify({ calls: asked }) }];
  }
  const name = owner.kind === "agent" ? reportingOf(owner).tool : undefined;
  return parts
    .filter(({ type }) => type !== "text")
    .map((part) => (part.type === "call" && part.name === name ? { ...part, arguments: "{}" } : part));
}
