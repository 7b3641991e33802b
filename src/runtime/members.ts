import type { Event } from "../core/events.js";
import { isRegistered } from "../core/kinds/tool/spec.js";
import { lackingScopes } from "../core/policy/permissions.js";
import type { NodeSpec } from "../core/spec.js";
import { nodeOf, type RouterTask, type RunState, type TeamTask } from "../core/state.js";
import type { Runnable } from "../define/runnable.js";
import type { Registered } from "../remote/types.js";
import { type SearchIndex, searchIndex } from "../routing/search.js";
import type { Services } from "./services.js";

export interface Member {
  readonly spec: NodeSpec;
  readonly examples: readonly string[];
  readonly healthy: boolean;
}

/** Everyone who belongs to a team or a router just now. It stays the same object until that changes. */
export interface Roster {
  readonly members: readonly Member[];
  readonly index: () => SearchIndex<string>;
}

const NOBODY: readonly Registered[] = [];
const rosters = new WeakMap<NodeSpec, WeakMap<readonly Registered[], Roster>>();

/** A node's code. An agent that joined through the API has none, and its schemas are in its spec. */
export function codeFor({ catalog }: Pick<Services, "catalog">, spec: NodeSpec): Runnable {
  if (!isRegistered(spec)) return catalog.get(spec.name);
  return {
    name: spec.name,
    spec,
    parts: [],
    code: { input: spec.input, output: spec.output, functions: {} },
  };
}

export async function rosterOf(
  { catalog, remotes }: Pick<Services, "catalog" | "remotes">,
  { spec, run }: TeamTask | RouterTask,
): Promise<Roster> {
  const registered = spec.admits ? await remotes.list(run.start.tenant) : NOBODY;
  const known = rosters.get(spec)?.get(registered);
  if (known) return known;
  const own = spec.members.map((name) => ({
    spec: nodeOf(run.spec, name),
    examples: catalog.find(name)?.code.examples ?? [],
    healthy: true,
  }));
  const admitted = registered.filter(
    ({ spec: { name, tags } }) => !catalog.find(name) && tags?.some((tag) => spec.admits?.includes(tag)),
  );
  const members = [...own, ...admitted];
  let index: SearchIndex<string> | undefined;
  const roster = { members, index: () => (index ??= searchIndex(members.map(documentOf))) };
  rosters.set(spec, (rosters.get(spec) ?? new WeakMap()).set(registered, roster));
  return roster;
}

function documentOf({ spec, examples }: Member): { id: string; text: string } {
  const words = spec.name.replace(/[_-]|(?<=\p{Ll})(?=\p{Lu})/gu, " ");
  return {
    id: spec.name,
    text: [words, spec.description, ...(spec.tags ?? []), ...examples.slice(0, 20)].join("\n"),
  };
}

/** Those who can take work now, and whom the requester may use. */
export function available(roster: Roster, { start }: RunState): NodeSpec[] {
  return roster.members.flatMap(({ spec, healthy }) =>
    healthy && lackingScopes(spec, start.requester).length === 0 ? [spec] : [],
  );
}

/** The most relevant first. Where too few share a word with the text, the rest keep their order. */
export function shortListOf(
  roster: Roster,
  among: readonly NodeSpec[],
  text: string,
  limit: number,
): NodeSpec[] {
  if (among.length <= limit) return [...among];
  const byName = new Map(among.map((spec) => [spec.name, spec]));
  const ranked = roster
    .index()
    .search(text, roster.members.length)
    .flatMap(({ id }) => byName.get(id) ?? []);
  return [...new Set([...ranked, ...among])].slice(0, limit);
}

/** Pins the contracts of those that the run does not know yet. */
export function pin(run: RunState, specs: readonly NodeSpec[]): Event[] {
  const nodes = specs.filter(({ name }) => !Object.hasOwn(run.spec.nodes, name));
  return nodes.length > 0 ? [{ type: "nodes.added", nodes }] : [];
}
