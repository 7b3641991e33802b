/** Text that enters a run beside its input: files, earlier turns, answers to questions and a requester's signals. */

import { isDeepStrictEqual } from "node:util";
import { type Attachment, attachmentsIn, handleOf } from "../core/attachments.js";
import { ConvokeError, type ErrorCode, engineCode } from "../core/errors.js";
import type { Event } from "../core/events.js";
import { asGuarded, keyOfText, type Rewritten, wordsOfPlans } from "../core/framing.js";
import { isList, isObject, type Json, textOf, toJson } from "../core/json.js";
import { lineage, type Task } from "../core/state.js";
import type { Exchange } from "../core/thread/earlier.js";
import { earlierFrom, textsIn } from "../core/thread/earlier.js";
import { earlierHeardBy } from "../core/thread/listening.js";
import { recalledFor, recalledTexts } from "../core/thread/memory.js";
import { reachableFrom } from "../define/catalog.js";
import type { RunContext, Runnable } from "../define/runnable.js";
import { resultsShownTo } from "../prompts/brief.js";
import { declaredBy } from "../tools/failures.js";
import { fileOf } from "./app/attach.js";
import { admitInput } from "./kinds/tool/gates.js";
import { viewsOf } from "./kinds/tool/views.js";
import type { Services } from "./services.js";
import { contextOf, guarded, invoke } from "./user-code.js";

export type TextGuard = (text: string) => Promise<string>;

/**
 * A runnable's `guards.text`. Without one, its input guard is shown the text in the shape that it expects: as the
 * input, as the input's `text`, or else as its one file.
 */
export function textGuardOf(runnable: Runnable, input: Json, context: RunContext): TextGuard | undefined {
  const { functions } = runnable.code;
  if (functions["guards.text"])
    return async (text) =>
      textOf(toJson((await invoke(runnable, "guards.text", text, context)) ?? text, "The guarded text"));
  if (!functions["guards.input"]) return undefined;
  if (typeof input === "string")
    return async (text) => textOf(await guarded(runnable, "input", text, context));
  const fields = isObject(input) ? input : {};
  if (typeof fields.text === "string") {
    return async (text) => {
      const clean = await guarded(runnable, "input", { ...fields, text }, context);
      return textOf(isObject(clean) ? (clean.text ?? "") : clean);
    };
  }
  // A tool's guard checks its arguments, and a tool shows no model anything.
  if (runnable.spec.kind === "tool") return undefined;
  return async (text) => {
    let wasRead = false;
    let held = text;
    const get = (): string => {
      wasRead = true;
      return held;
    };
    const set = (changed: string): string => (held = changed);
    const files = Object.defineProperty([], 0, { enumerable: true, configurable: true, get, set });
    const shown = { ...structuredClone(fields), files };
    const given = await invoke(runnable, "guards.input", shown, context);
    if (!wasRead) {
      throw new ConvokeError(
        "bad-config",
        `The input guard of "${runnable.name}" reads only some fields of its input, so it cannot guard a file, an earlier turn or an answer. Add "guards.text".`,
      );
    }
    const clean = toJson(given ?? shown, "The guarded input");
    const kept = isObject(clean) ? clean.files : undefined;
    return isList(kept) ? kept.map(textOf).join("\n") : "";
  };
}

/** Names are guarded too, and stay distinct. One that the guard refuses becomes "file". */
export async function guardFiles(
  guard: TextGuard | undefined,
  files: readonly Attachment[],
): Promise<readonly Attachment[]> {
  if (!guard) return files;
  const clean: Attachment[] = [];
  for (const file of files) {
    let name = await guard(file.name).catch((error) => (declaredBy(error) ? "file" : Promise.reject(error)));
    while (name !== file.name && [...files, ...clean].some((other) => other.name === name)) name += "+";
    clean.push(
      file.text === undefined
        ? { ...file, name }
        : { name, text: await guard(file.text), title: file.title && (await guard(file.title)) },
    );
  }
  return clean;
}

/** The input, with the handle of each file in `after` in place of that of the same file in `before`. */
export function withRenamed(input: Json, before: readonly Attachment[], after: readonly Attachment[]): Json {
  const written = ({ name }: Attachment): string => JSON.stringify(handleOf(name)).slice(1, -1);
  const rename = (text: string, file: Attachment, index: number): string =>
    text.split(written(file)).join(written(after[index] ?? file));
  return JSON.parse(before.reduce(rename, JSON.stringify(input)));
}

export function attachedEvent({ text, ...rest }: Attachment): Event {
  return { type: "file.attached", ...rest, value: text };
}

/** An exchange that the guard refuses is left out, so that it does not block the rest of the conversation. */
export async function guardExchange(guard: TextGuard | undefined, exchange: Exchange): Promise<Exchange[]> {
  if (!guard) return [exchange];
  try {
    return [{ request: await guard(exchange.request), answer: await guard(exchange.answer) }];
  } catch (error) {
    if (declaredBy(error)) return [];
    throw error;
  }
}

/**
 * Admits a member's input, and shows its guard the files that the member is handed. Where it changes one, the member
 * gets a copy under another name, since other members hold the first handle.
 */
export async function admitWithFiles(
  task: Task,
  runnable: Runnable,
  given: Json,
): Promise<{ input: Json; events: Event[] }> {
  const context = contextOf(task);
  const input = await admitInput(runnable, given, context);
  // The input guard may have changed the name in a handle, which then names no file.
  const hasHandles = task.run.files.size > 0 && textOf(input).includes(handleOf("").slice(0, -1));
  const files = hasHandles ? attachmentsIn(task.run, [given, input]) : [];
  const clean = await guardFiles(hasHandles ? textGuardOf(runnable, input, context) : undefined, files);
  const handed = clean.map((file, index) =>
    isDeepStrictEqual(toJson(file, "A file"), toJson(files[index], "A file"))
      ? file
      : { ...file, name: `${file.name} (for ${task.path})` },
  );
  const copies = handed.filter((file) => !clean.includes(file));
  if (copies.length === 0) return { input, events: [] };
  const events = copies.map(attachedEvent);
  if (clean.every(({ name }, index) => name === files[index]?.name))
    return { input: withRenamed(input, files, handed), events };
  const all = new Map([...task.run.files, ...copies.map((one) => [one.name, one] as const)]);
  const file = (handle: string) => fileOf({ files: all }, handle);
  return {
    input: await admitInput(runnable, withRenamed(given, files, handed), { ...context, file }),
    events,
  };
}

/**
 * A member's guard sees the words and results around its input, which often repeat what it has just removed from that.
 * A guard that was written for the fields of an object is not shown a plan's words or results, since every plan has some.
 * Where a result's view has yet to be taken, this gives the events that take it, and is to be called again.
 */
export async function guardFraming(
  services: Pick<Services, "catalog" | "accounts">,
  task: Task,
  runnable: Runnable,
  input: Json,
): Promise<{ rewritten?: Rewritten; views?: Event[] }> {
  const guard = task.kind === "tool" ? undefined : textGuardOf(runnable, input, contextOf(task));
  if (!guard) return {};
  const takesText =
    runnable.code.functions["guards.text"] || typeof (isObject(input) ? input.text : input) === "string";
  const results = takesText ? resultsShownTo(task, input) : [];
  const views = await viewsOf(services, task, results);
  if (views.length > 0) return { views };
  const earlier = textsIn(earlierHeardBy(task) ?? earlierFrom([]));
  // A task's own memory has passed its guard already. Its team's needs that guard only if a model may be shown it.
  const inherited = task.memory ? undefined : recalledFor(task);
  const isShown =
    inherited && reachableFrom(runnable).some(({ spec }) => ["agent", "team"].includes(spec.kind));
  const recalled = isShown ? recalledTexts(inherited) : [];
  const rewritten: Record<string, string> = {};
  const rewrite = async (text: string, by: TextGuard): Promise<void> => {
    const shown = asGuarded(task, text);
    const clean = shown && (await by(shown));
    if (clean !== shown) rewritten[keyOfText(text)] = clean;
  };
  for (const text of new Set([...earlier, ...recalled, ...(takesText ? wordsOfPlans(task) : [])]))
    await rewrite(text, (shown) => guard(shown).catch(emptyIfRefused));
  // A member cannot do without a result, so a refusal fails it, as it would for its input.
  for (const { value } of results) await rewrite(textOf(value), guard);
  return Object.keys(rewritten).length > 0 ? { rewritten } : {};
}

/**
 * What a person says to a task, after the guards of that task and all above it, the outermost first. The names of fields
 * that `schema` asks for are the program's words, and no guard sees them.
 */
export async function guardWordsTo(
  { catalog }: Pick<Services, "catalog">,
  task: Task,
  words: Json,
  schema?: Json,
): Promise<Json> {
  const asked = JSON.stringify(schema ?? null);
  const isAsked = (name: string): boolean => asked.includes(`${JSON.stringify(name)}:`);
  let clean = words;
  for (const above of lineage(task).toReversed()) {
    const { kind, spec, input = null } = above;
    if (
      kind !== spec.kind ||
      !spec.functions.some((name) => name === "guards.input" || name === "guards.text")
    )
      continue;
    const runnable = catalog.find(spec.name);
    if (!runnable) {
      const message = `The guard of "${spec.name}" must see this first, and this process does not have its code. Send it through the server, or with the project.`;
      throw new ConvokeError("bad-usage", message);
    }
    const guard = textGuardOf(runnable, input, contextOf(above));
    if (guard) clean = await refusedAsError(everyText(clean, guard, isAsked));
  }
  return clean;
}

async function everyText(value: Json, guard: TextGuard, isAsked: (name: string) => boolean): Promise<Json> {
  if (typeof value === "string") return guard(value);
  if (typeof value === "number") {
    // Numbers are guarded too, since a card number may be sent without quotes.
    const clean = await guard(String(value));
    return clean === String(value) ? value : clean;
  }
  if (isList(value)) return Promise.all(value.map((item) => everyText(item, guard, isAsked)));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(async ([key, item]) => [
    isAsked(key) ? key : await guard(key),
    await everyText(item, guard, isAsked),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

/** Turns a refusal by a schema or guard into an error, for a caller that is waiting for the reply. */
export async function refusedAsError<Value>(admitting: Promise<Value>): Promise<Value> {
  try {
    return await admitting;
  } catch (error) {
    const failure = declaredBy(error)?.failure;
    if (!failure) throw error;
    const code: ErrorCode = engineCode(failure) === "bad-input" ? "bad-input" : "forbidden";
    throw new ConvokeError(code, failure.message, { cause: error });
  }
}

export function emptyIfRefused(error: unknown): string {
  if (declaredBy(error)) return "";
  throw error;
}
