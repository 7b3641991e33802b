import { ConvokeError, type Failure } from "../core/errors.js";
import { copy, type Json, toJson } from "../core/json.js";
import type { FunctionName } from "../core/spec.js";
import type { Task } from "../core/state.js";
import type { RunContext, Runnable } from "../define/runnable.js";
import { validate } from "../schemas/schema.js";
import { declaredBy, describeError, failWith } from "../tools/failures.js";
import { fileOf } from "./app/attach.js";
import { inCleanContext } from "./clean-context.js";

export function contextOf({ run, path }: Pick<Task, "run" | "path">): RunContext {
  const { id, tenant, requester, context } = run.start;
  return {
    run: id,
    path,
    tenant,
    requester: requester && structuredClone(requester),
    context: context ? structuredClone(context) : {},
    file: (handle) => fileOf(run, handle),
  };
}

/** Calls one of a runnable's functions, if it has it. Its types were checked where it was defined. */
export async function invoke(
  { code }: Runnable,
  name: FunctionName,
  value: unknown,
  context: RunContext,
): Promise<unknown> {
  const fn = code.functions[name];
  try {
    return fn && (await inCleanContext(() => Reflect.apply(fn, undefined, [value, context])));
  } catch (error) {
    // A tool may use another app, whose errors say nothing about this one.
    throw error instanceof ConvokeError ? new Error(error.message, { cause: error.cause }) : error;
  }
}

/** A value after the runnable's schema and guard for that side. Throws if either stops it. */
export async function admitted(
  runnable: Runnable,
  side: "input" | "output",
  value: Json,
  context: RunContext,
): Promise<Json> {
  const schema = runnable.code[side];
  const checked = schema ? await validate(schema, value) : ({ ok: true, value } as const);
  if (!checked.ok)
    failWith(`bad-${side}`, `The ${side} of "${runnable.name}" is not valid: ${checked.faults.join("; ")}`);
  return guarded(runnable, side, checked.value, context);
}

export async function guarded(
  runnable: Runnable,
  side: "input" | "output",
  value: Json,
  context: RunContext,
): Promise<Json> {
  if (!runnable.code.functions[`guards.${side}`]) return value;
  const replaced = await invoke(runnable, `guards.${side}`, copy(value), context);
  return replaced === undefined
    ? value
    : toJson(replaced, `What the ${side} guard of "${runnable.name}" returned`);
}

/** What was thrown, as a failure. `code` is for an error from user code. */
export function failureFrom(error: unknown, code: string): Failure {
  const message = describeError(error);
  if (!(error instanceof ConvokeError))
    return declaredBy(error)?.failure ?? { code, message, origin: "user" };
  return { code: error.code, message, origin: error.code === "store" ? "store" : "engine" };
}
