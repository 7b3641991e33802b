import { canonical, isObject, type Json } from "../../json.js";
import { outputOf, type PanelTask, type Task } from "../../state.js";
import { say } from "../../words/say.js";

export function isArbiter({ role }: Task): boolean {
  return role === "arbiter";
}

export function roundsOf({ children, spec }: PanelTask): Task[][] {
  const members = children.filter((child) => !isArbiter(child));
  const size = spec.members.length;
  return Array.from({ length: Math.ceil(members.length / size) }, (_, round) =>
    members.slice(round * size, (round + 1) * size),
  );
}

/** Each member's proposal after this many rounds. A member that failed or refused keeps its previous one. */
export function proposalsOf(task: PanelTask, rounds = Number.POSITIVE_INFINITY): Task[] {
  const made = roundsOf(task).slice(0, rounds).flat();
  return task.spec.members.flatMap(
    (name) => made.findLast(({ spec, end }) => spec.name === name && end?.status === "done") ?? [],
  );
}

export function listed(proposals: readonly Task[]): Json {
  return proposals.map(({ spec, end }): Json => {
    const { output = null, summary } = end?.status === "done" ? end : {};
    return { member: spec.name, proposal: output, ...(summary !== undefined && { summary: say(summary) }) };
  });
}

/** What is compared: the named fields, or the whole result. "Yes." and "yes" are one position. */
export function positionOf({ spec }: PanelTask, output: Json = null): string {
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

/** A member with no proposal counts as a vote against, so that a lone survivor is not a majority. */
export function agreed(task: PanelTask, proposals: readonly Task[]): Task | undefined {
  const size = task.spec.members.length;
  const needed = task.spec.decide === "majority" ? Math.floor(size / 2) + 1 : size;
  return proposals.find((one) => sideOf(task, outputOf(one), proposals).length >= needed);
}

function sideOf(task: PanelTask, output: Json | undefined, proposals: readonly Task[]): Task[] {
  return proposals.filter((one) => positionOf(task, outputOf(one)) === positionOf(task, output));
}

export function supportersOf(task: PanelTask): Task[] {
  const arbiter = task.children.find(isArbiter);
  return [...sideOf(task, decided(task), proposalsOf(task)), ...(arbiter ? [arbiter] : [])];
}

export function dissentersOf(task: PanelTask): Task[] {
  const proposals = proposalsOf(task);
  const side = sideOf(task, decided(task), proposals);
  return task.end?.status === "done" ? proposals.filter((one) => !side.includes(one)) : [];
}

/** The winning proposal, before the panel's schema is applied. */
function decided(task: PanelTask): Json | undefined {
  return task.conclusion?.output ?? outputOf(task);
}

export function isOnPanel(task: Task): task is Task & { readonly parent: PanelTask } {
  return task.parent?.kind === "panel";
}

/** The proposals that a member is shown: those from before its round. An arbiter is shown the last. */
export function proposalsBefore(member: Task): Task[] {
  if (!isOnPanel(member)) return [];
  const round = roundsOf(member.parent).findIndex((one) => one.includes(member));
  return proposalsOf(member.parent, round < 0 ? undefined : round);
}
