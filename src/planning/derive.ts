import { isObject, type Json, type JsonObject } from "../core/json.js";
import type { Plan, PlanTask } from "../core/plan.js";
import { type Contract, writtenOutput } from "../core/spec.js";
import { checkPlan } from "./check.js";
import { fits } from "./fit.js";
import { graphOf, nameCircle } from "./graph.js";
import { flawOfId } from "./read.js";
import {
  ANY,
  answerType,
  describeType,
  fieldNamesOf,
  fieldOf,
  isUnknown,
  type Member,
  outputOf,
  typeOfSchema,
  type Wanted,
  type WantedField,
  wantedFields,
} from "./types.js";
import { type FindSources, indexSources, nameSources, type Source } from "./wiring.js";

export type Derivation =
  | { readonly ok: true; readonly plan: Plan; readonly unused: readonly string[] }
  | { readonly ok: false; readonly faults: readonly string[] };

interface Board {
  readonly members: ReadonlyMap<string, Member>;
  /** The request and each member's output, taken whole. */
  readonly wholes: ReadonlyMap<string, Source>;
  readonly findFields: FindSources;
  readonly faults: string[];
}

/** How one contract, a member's input or the team's output, is met. */
interface Wired {
  readonly template?: Json;
  readonly links: readonly { readonly head: string; readonly required: boolean }[];
}

const ADD_A_LEAD = "write a flow, or give the team a lead";

/** The one plan that the contracts imply, found by working back from the team's output. It never guesses. */
export function derivePlan(team: Contract, members: readonly Member[]): Derivation {
  const written = writtenOutput(team);
  const output = answerType(written);
  const faults = members.flatMap(contractFaults);
  if (output.some(isUnknown) || wantedFields(output)?.length === 0) {
    faults.unshift(
      `team "${team.name}" has no lead, and no output schema to work back from. Give it one or the other.`,
    );
  }
  if (faults.length > 0) return { ok: false, faults };

  const board = boardOf(team, members, faults);
  const answer = wireAnswer(output, board);
  const wired = wireMembers(answer, board);
  const essential = essentialMembers(answer, wired);
  const tasks = members.flatMap((member) => {
    const own = wired.get(member.name);
    return own ? [taskOf(member, own, essential.has(member.name))] : [];
  });
  const unused = members.filter((member) => !wired.has(member.name));
  for (const circle of graphOf(tasks).circles) {
    faults.push(
      `These members need each other's output, in a circle: ${nameCircle(circle)}. Rename a field to break it, or give the team a lead.`,
    );
  }
  const inputs = members.filter(({ name }) => wired.has(name)).map(({ input }) => input);
  if (faults.length === 0) faults.push(...bypassed(unused, [written, ...inputs]));
  if (faults.length === 0 && tasks.length === 0) {
    faults.push(
      `No member of team "${team.name}" gives any field of its output. Match the names of the fields, or give the team a lead.`,
    );
  }
  if (faults.length > 0) return { ok: false, faults };

  const returns = isObject(answer.template) ? answer.template : (answer.links[0]?.head ?? null);
  const context = { members, input: team.input, output: written, hasLead: false, maxTasks: tasks.length };
  const checked = checkPlan({ goal: team.description, tasks, returns }, context);
  return checked.ok ? { ok: true, plan: checked.plan, unused: unused.map(({ name }) => name) } : checked;
}

function contractFaults({ name, input, output }: Member): string[] {
  const flaw = flawOfId(name);
  if (flaw) return [`member "${name}" cannot lend its name to a task: ${flaw}`];
  if (input || output) return [];
  return [
    `member "${name}" has no input or output schema, so nothing says where it belongs. Give it schemas, or give the team a lead.`,
  ];
}

function boardOf(team: Contract, members: readonly Member[], faults: string[]): Board {
  const types = [
    ["input", typeOfSchema(team.input)] as const,
    ...members.map((member) => [member.name, outputOf(member)] as const),
  ];
  return {
    members: new Map(members.map((member) => [member.name, member])),
    wholes: new Map(types.map(([head, type]) => [head, { head, type, reference: `$${head}` }])),
    findFields: indexSources(types),
    faults,
  };
}

function wireAnswer(output: Wanted, board: Board): Wired {
  const fields = wantedFields(output);
  if (!fields) return wireWhole(output, "input", "The team's output", board);
  // A member that lacks an optional field is not the whole answer while the field can be had elsewhere.
  const expected = fields.filter((field) => field.required || sourcesOf(field, undefined, board).length > 0);
  const [whole, another] = wholeSources(output, "input", board).filter(({ head }) =>
    expected.every((field) => board.findFields(field).some((source) => source.head === head)),
  );
  if (whole && !another && expected.length > 0) return wiredTo(whole);
  return wireFields(fields, undefined, "the team's output", board);
}

/** Every member that the answer needs, directly or not. */
function wireMembers(answer: Wired, board: Board): Map<string, Wired> {
  const wired = new Map<string, Wired>();
  const needed = new Set(answer.links.map(({ head }) => head));
  for (const name of needed) {
    const member = board.members.get(name);
    if (!member) continue;
    const own = wireInput(member, board);
    wired.set(name, own);
    for (const { head } of own.links) needed.add(head);
  }
  return wired;
}

function wireInput({ name, input }: Member, board: Board): Wired {
  const wanted = typeOfSchema(input);
  if (wanted.some(isUnknown)) return { links: [] };
  const fields = wantedFields(wanted);
  return fields
    ? wireFields(fields, name, `the input of member "${name}"`, board)
    : wireWhole(wanted, name, `The input of member "${name}"`, board);
}

function wireFields(
  fields: readonly WantedField[],
  consumer: string | undefined,
  owner: string,
  board: Board,
): Wired {
  const found = fields.flatMap((field) => {
    const sources = sourcesOf(field, consumer, board);
    const place = `"${field.name}" in ${owner}`;
    if (sources.length > 1) {
      board.faults.push(
        `${place} is ambiguous: it could come from ${nameSources(sources)}. Rename one of them, ${ADD_A_LEAD}.`,
      );
    } else if (sources.length === 0 && field.required) {
      board.faults.push(`${place} is impossible: ${whyNoSource(field, consumer, board)}`);
    }
    return sources.length === 1 ? sources.map((source) => ({ field, source })) : [];
  });
  const template: JsonObject = Object.fromEntries(
    found.map(({ field, source }) => [field.name, source.reference]),
  );
  return {
    template,
    links: found.map(({ field, source }) => ({ head: source.head, required: field.required })),
  };
}

/** A contract with no fields has no names to go by, so its type alone must single out a source. */
function wireWhole(wanted: Wanted, excluded: string, owner: string, board: Board): Wired {
  const sources = wholeSources(wanted, excluded, board);
  const [only] = sources;
  if (only && sources.length === 1) return wiredTo(only);
  const problem = only
    ? `ambiguous: it could be ${nameSources(sources)}`
    : `impossible: nothing gives ${describeType(wanted)}`;
  board.faults.push(`${owner} is ${problem}. Make it an object with named fields, ${ADD_A_LEAD}.`);
  return { links: [] };
}

function wiredTo({ reference, head }: Source): Wired {
  return { template: reference, links: [{ head, required: true }] };
}

function wholeSources(wanted: Wanted, excluded: string, board: Board): Source[] {
  return [...board.wholes.values()].filter(
    ({ head, type }) => head !== excluded && !type.some(isUnknown) && fits(type, wanted),
  );
}

function sourcesOf(field: WantedField, consumer: string | undefined, board: Board): readonly Source[] {
  const namesake = board.members.has(field.name) ? board.wholes.get(field.name) : undefined;
  const origins = namesake && namesake.head !== consumer && fits(namesake.type, field.type) ? [namesake] : [];
  const echoes: Source[] = [];
  for (const source of board.findFields(field).filter(({ head }) => head !== consumer)) {
    const taken = echoedField(board.members.get(source.head), field.name);
    if (!taken) origins.push(source);
    // A member that requires the field as input cannot be its original source.
    else if (!taken.required) echoes.push(source);
  }
  return origins.length > 0 ? origins : echoes;
}

/** The field of a member's input that it gives back under the same name. */
function echoedField(member: Member | undefined, name: string): WantedField | undefined {
  const taken = wantedFields(typeOfSchema(member?.input))?.find((field) => field.name === name);
  return taken && fits(fieldOf(outputOf(member), name), taken.type) ? taken : undefined;
}

function whyNoSource(field: WantedField, consumer: string | undefined, board: Board): string {
  const namesake = board
    .findFields({ ...field, type: ANY })
    .find(({ head, type }) => head !== consumer && !fits(type, field.type));
  if (namesake) {
    return `it needs ${describeType(field.type)}, and "${namesake.reference}" is ${describeType(namesake.type)}. Make the types agree.`;
  }
  return "neither the request nor any member is the first to have it. Add it to the team's input or to a member's output, or make it optional.";
}

/** The members that a chain of required fields ties to the answer. */
function essentialMembers(answer: Wired, wired: ReadonlyMap<string, Wired>): Set<string> {
  const required = (own?: Wired): string[] =>
    own?.links.filter((link) => link.required).map(({ head }) => head) ?? [];
  const essential = new Set(required(answer));
  for (const name of essential) for (const head of required(wired.get(name))) essential.add(head);
  return essential;
}

function taskOf({ name, description }: Member, { template, links }: Wired, essential: boolean): PlanTask {
  return {
    task_id: name,
    assignee: name,
    description,
    ...(template !== undefined && { input: template }),
    depends_on: [...new Set(links.map(({ head }) => head))].filter((head) => head !== "input"),
    ...(!essential && { optional: true }),
  };
}

/** A member such as text -> text only changes its fields, so a plan that skipped it would be a guess. */
function bypassed(unused: readonly Member[], contracts: readonly (Json | undefined)[]): string[] {
  const inUse = new Set(contracts.flatMap((schema) => fieldNamesOf(typeOfSchema(schema))));
  return unused.flatMap((member) => {
    const gives = fieldNamesOf(outputOf(member));
    const name = gives.find((field) => inUse.has(field));
    if (name === undefined || !gives.every((field) => echoedField(member, field))) return [];
    return [
      `"${name}" is ambiguous: member "${member.name}" takes it and gives it back, so it could be read before or after that member. Give its output another name, ${ADD_A_LEAD}.`,
    ];
  });
}
