import { callOuterTool } from "../../../conversation/tools.js";
import { suggest } from "../../../core/errors.js";
import type { Event } from "../../../core/events.js";
import { copy, isList, isObject, type Json, type JsonObject, textOf } from "../../../core/json.js";
import { isOuterTool } from "../../../core/kinds/builtin/index.js";
import { isTry } from "../../../core/kinds/review/tries.js";
import { isWithdrawn } from "../../../core/policy/repeats.js";
import type { Builtin, BuiltinTool } from "../../../core/spec.js";
import { type BuiltinTask, outputOf, type Task } from "../../../core/state.js";
import { headOf } from "../../../prompts/builder.js";
import { promptOf } from "../../../prompts/prompt.js";
import { BUILTIN_OFFERS } from "../../../prompts/replies/builtins.js";
import { auction, pick } from "../../../routing/runtime/pick.js";
import { searchIndex } from "../../../routing/search.js";
import { validate } from "../../../schemas/schema.js";
import { failWith } from "../../../tools/failures.js";
import type { Reservations } from "../../drive/reservations.js";
import type { Services } from "../../services.js";
import { contextOf, invoke } from "../../user-code.js";
import { sendEarlyReply } from "./early-reply.js";

const NOTES_FOUND = 10;
const PASSAGES_FOUND = 5;

export async function doBuiltin(
  services: Services,
  reservations: Reservations,
  task: BuiltinTask,
): Promise<Event[]> {
  const { builtin, parent, path } = task;
  if (builtin === "rules") return [{ type: "task.done", path, value: await applyRules(services, task) }];
  if (builtin === "reply") {
    if (parent?.kind !== "agent") throw new Error(`${path} is not beneath an agent.`);
    return [await sendEarlyReply(services, task, parent)];
  }
  if (builtin !== "pick" && builtin !== "auction") return [await callBuiltin(services, task, builtin)];
  if (parent?.kind !== "router") throw new Error(`${path} is not beneath a router.`);
  if (builtin === "auction") return [{ type: "task.done", path, value: await auction(services, parent) }];
  return pick(services, reservations, parent);
}

async function callBuiltin(
  services: Services,
  task: BuiltinTask,
  builtin: Extract<Builtin, BuiltinTool>,
): Promise<Event> {
  const done = { type: "task.done", path: task.path } as const;
  const checked = await validate(BUILTIN_OFFERS[builtin].input, task.input ?? null);
  if (!checked.ok) failWith("bad-input", checked.faults.join("; "));
  const input = isObject(checked.value) ? checked.value : {};
  if (isOuterTool(builtin)) return { ...done, value: await callOuterTool(services, task, builtin, input) };
  switch (builtin) {
    case "publish_note":
      return { ...done, value: "Published.", confidence: Number(input.confidence ?? 1) };
    case "find_notes": {
      const notes = findNotes(task, input);
      return { ...done, value: notes.map(noteOf), drawsOn: notes.map(({ path }) => path) };
    }
    case "read_more":
      return { ...done, ...readMore(task, input) };
  }
}

async function applyRules({ catalog }: Pick<Services, "catalog">, task: BuiltinTask): Promise<Json> {
  const runnable = catalog.get(task.spec.name);
  const attempt = task.parent?.children.findLast(isTry) ?? task;
  const reasons: string[] = [];
  for (const name of task.spec.functions.filter((one) => one.startsWith("checks."))) {
    const context = { ...contextOf(attempt), input: copy(attempt.input ?? null) };
    const said = await invoke(runnable, name, copy(outputOf(attempt) ?? null), context);
    if (said === false) reasons.push(`It failed the rule ${runnable.code.functions[name]?.name || name}.`);
    else if (said !== true && said !== undefined) reasons.push(...[said].flat().map(String));
  }
  return { pass: reasons.length === 0, reasons };
}

function findNotes({ run }: BuiltinTask, { tag, text }: JsonObject): Task[] {
  const notes = [...run.tasks.values()].filter((task) => {
    if (task.kind !== "builtin" || task.builtin !== "publish_note" || task.end?.status !== "done")
      return false;
    const { tags } = isObject(task.input) ? task.input : {};
    return !isWithdrawn(task) && (!tag || (isList(tags) && tags.includes(tag)));
  });
  if (!text) return notes.slice(-NOTES_FOUND);
  const index = searchIndex(notes.map(({ path, input = null }) => ({ id: path, text: textOf(input) })));
  return index.search(textOf(text), NOTES_FOUND).flatMap(({ id }) => run.tasks.get(id) ?? []);
}

function noteOf({ input, spec, parent, confidence }: Task): Json {
  const { text = "", tags = [] } = isObject(input) ? input : {};
  return { text, tags, source: `${spec.name} at ${parent?.path}`, confidence };
}

/** An agent can read only what its own prompt referred to. */
function readMore(
  task: BuiltinTask,
  { id, offset = 0, find }: JsonObject,
): { value: Json; drawsOn: readonly string[] } {
  const turn = task.parent?.children.findLast((child) => child.kind === "model" && child.index < task.index);
  const { builder, pageTokens = 0 } = turn?.kind === "model" ? promptOf(turn) : {};
  const material = builder?.references.get(String(id));
  if (!material)
    failWith(
      "not-found",
      `Nothing has the id "${id}".${suggest(String(id), [...(builder?.references.keys() ?? [])])}`,
    );
  const whole = textOf(material.value);
  const drawsOn = material.from;
  if (typeof find === "string" && find !== "")
    return { value: passages(whole, find, Number(offset), pageTokens), drawsOn };
  const text = headOf(whole.slice(Number(offset)), pageTokens);
  const end = Number(offset) + text.length;
  return { value: { text, next_offset: end < whole.length ? end : null, length: whole.length }, drawsOn };
}

function passages(whole: string, find: string, from: number, tokens: number): Json {
  const pattern = new RegExp(
    find.replace(/[^\p{L}\p{N}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`),
    "giu",
  );
  const found: Json[] = [];
  const each = tokens / PASSAGES_FOUND;
  pattern.lastIndex = from;
  for (let match = pattern.exec(whole); match; match = pattern.exec(whole)) {
    if (found.length === PASSAGES_FOUND) return { passages: found, next_offset: match.index };
    const offset = Math.max(0, match.index - Math.floor(each / 3));
    const text = headOf(whole.slice(offset), each);
    found.push({ offset, text });
    pattern.lastIndex = Math.max(pattern.lastIndex, offset + text.length - find.length);
  }
  return { passages: found, next_offset: null };
}
