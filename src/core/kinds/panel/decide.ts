import { conclude, fail, failLike } from "../../endings.js";
import { engineCode } from "../../errors.js";
import type { Event } from "../../events.js";
import { canonical } from "../../json.js";
import { openAsk, refusalOf } from "../../policy/asks.js";
import { writtenOutput } from "../../spec.js";
import { failureOf, type Instant, newChild, outputOf, type PanelTask, type Task } from "../../state.js";
import type { Words } from "../../words/say.js";
import { agreed, isArbiter, listed, positionOf, proposalsOf, roundsOf } from "./votes.js";

/** Members answer in rounds, each in parallel, until they agree or someone decides for them. */
export function decidePanel(task: PanelTask, now: Instant): Event[] {
  const { spec, verdict } = task;
  if (task.openChildren > 0 || (task.ask && task.ask.kind !== "budget")) return [];
  if (verdict?.ask.kind === "deadlock") {
    return [
      verdict.verdict === "answered" ? conclude(task, verdict.value ?? null) : fail(task, refusalOf(verdict)),
    ];
  }
  const rounds = roundsOf(task);
  const last = rounds.at(-1);
  const another = (): Event[] =>
    spec.members.map((node) =>
      newChild(task, `round-${rounds.length + 1}.${node}`, { node, value: task.input }),
    );
  if (!last) return another();
  const proposals = proposalsOf(task, rounds.length);
  if (proposals.length === 0) return [failLike(task, last[0] ?? task)];
  const arbiter = task.children.find(isArbiter);
  const chosen = arbiter ?? agreed(task, proposals);
  if (chosen?.end?.status === "done")
    return [conclude(task, chosen.end.output, { summary: chosen.end.summary })];
  const positions = (list: readonly Task[]): string =>
    canonical(list.map((one) => positionOf(task, outputOf(one))));
  const moved =
    rounds.length === 1 || positions(proposals) !== positions(proposalsOf(task, rounds.length - 1));
  const refused = rounds.length > 1 && last.some((member) => engineCode(failureOf(member)) === "declined");
  if (!arbiter && rounds.length < spec.rounds && moved && !refused) return another();
  const value = { input: task.input ?? null, proposals: listed(proposals) };
  if (!arbiter && spec.arbiter) return [newChild(task, "arbiter", { node: spec.arbiter, value })];
  const message: Words = { code: "deadlock", name: spec.name, rounds: rounds.length };
  const schema = writtenOutput(spec) ?? {};
  return [openAsk(task, { kind: "deadlock", message, value: value.proposals, schema }, spec.escalation, now)];
}
