import { openAsk, refusalOf } from "../asks.js";
import { conclude, fail, failLike } from "../endings.js";
import type { Event } from "../events.js";
import { canonical, isObject, type Json } from "../json.js";
import { childOf, failureOf, type Instant, outputOf, type PanelTask, type Task } from "../state.js";

const ARBITER = "arbiter";

/** Members answer in rounds, each in parallel, until they agree or someone decides for them. */
export function decidePanel(task: PanelTask, now: Instant): Event[] {
  const { spec, verdict, path } = task;
  if (task.openChildren > 0 || (task.ask && task.ask.kind !== "budget")) return [];
  if (verdict?.ask.kind === "deadlock") {
    return [
      verdict.verdict === "answered" ? conclude(task, verdict.value ?? null) : fail(task, refusalOf(verdict)),
    ];
  }
  const rounds = roundsOf(task);
  const last = rounds.at(-1);
  const another = (): Event[] =>
    spec.members.map((node) => ({
      type: "task.created",
      path: `${path}/round-${rounds.length + 1}.${node}`,
      node,
      value: task.input,
    }));
  if (!last) return another();
  const proposals = proposalsOf(task, rounds.length);
  if (proposals.length === 0) return [failLike(task, last[0] ?? task)];
  const arbiter = childOf(task, ARBITER);
  const chosen = arbiter ?? agreed(task, proposals);
  if (chosen?.end?.status === "done")
    return [conclude(task, chosen.end.output, { summary: chosen.end.summary })];
  const positions = (list: readonly Task[]): string =>
    canonical(list.map((one) => positionOf(task, outputOf(one))));
  const moved =
    rounds.length === 1 || positions(proposals) !== positions(proposalsOf(task, rounds.length - 1));
  const refused = rounds.length > 1 && last.some((member) => failureOf(member)?.code === "declined");
  if (!arbiter && rounds.length < spec.rounds && moved && !refused) return another();
  const value = { input: task.input ?? null, proposals: listed(proposals) };
  if (!arbiter && spec.arbiter)
    return [{ type: "task.created", path: `${path}/${ARBITER}`, node: spec.arbiter, value }];
  const message = `The panel "${spec.name}" has no agreement after ${rounds.length} round(s). Answer with the result.`;
  return [
    openAsk(
      task,
      { kind: "deadlock", message, value: value.proposals, schema: spec.output ?? {} },
      spec.escalation,
      now,
    ),
  ];
}

export function isArbiter({ parent, id }: Task): boolean {
  return parent?.kind === "panel" && id === ARBITER;
}

export function roundsOf({ children, spec }: PanelTask): Task[][] {
  const seats = children.filter((child) => !isArbiter(child));
  const size = spec.members.length;
  return Array.from({ length: Math.ceil(seats.length / size) }, (_, round) =>
    seats.slice(round * size, (round + 1) * size),
  );
}

/** Each member's proposal after so many rounds. One that failed or refused stands by its last. */
export function proposalsOf(task: PanelTask, rounds = Number.POSITIVE_INFINITY): Task[] {
  const made = roundsOf(task).slice(0, rounds).flat();
  return task.spec.members.flatMap(
    (name) => made.findLast(({ spec, end }) => spec.name === name && end?.status === "done") ?? [],
  );
}

export function listed(proposals: readonly Task[]): Json {
  return proposals.map(({ spec, end }): Json => {
    const { output = null, summary } = end?.status === "done" ? end : {};
    return { member: spec.name, proposal: output, ...(summary !== undefined && { summary }) };
  });
}

/** What is compared: the named fields, or the whole result. "Yes." and "yes" are one position. */
function positionOf({ spec }: PanelTask, output: Json = null): string {
  const plain = (value: Json = null): Json =>
    typeof value === "string"
      ? value
          .trim()
          .replace(/[.。!！]$/, "")
          .toLowerCase()
      : value;
  return canonical(
    spec.by && isObject(output) ? spec.by.map((field) => plain(output[field])) : plain(output),
  );
}

/** A member with no proposal counts against, so that one survivor is not a majority. */
function agreed(task: PanelTask, proposals: readonly Task[]): Task | undefined {
  const seats = task.spec.members.length;
  const needed = task.spec.decide === "majority" ? Math.floor(seats / 2) + 1 : seats;
  return proposals.find((one) => sideOf(task, outputOf(one), proposals).length >= needed);
}

function sideOf(task: PanelTask, output: Json | undefined, proposals: readonly Task[]): Task[] {
  return proposals.filter((one) => positionOf(task, outputOf(one)) === positionOf(task, output));
}

export function supportersOf(task: PanelTask): Task[] {
  const arbiter = childOf(task, ARBITER);
  return [...sideOf(task, decided(task), proposalsOf(task)), ...(arbiter ? [arbiter] : [])];
}

export function dissentersOf(task: PanelTask): Task[] {
  const proposals = proposalsOf(task);
  const side = sideOf(task, decided(task), proposals);
  return task.end?.status === "done" ? proposals.filter((one) => !side.includes(one)) : [];
}

/** As it was proposed, before the panel's own schema had its say. */
function decided(task: PanelTask): Json | undefined {
  return task.conclusion?.output ?? outputOf(task);
}
