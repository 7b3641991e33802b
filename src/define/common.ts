import { isObject } from "../core/json.js";
import type { Contract, ModelSettings } from "../core/spec.js";
import { jsonSchemaOf, type Schema } from "../schemas/schema.js";
import * as is from "./options.js";
import type { Code, Duration, Runnable, UserFunction } from "./runnable.js";

export const COMMON_RULES: is.Rules = {
  name: is.required(is.name),
  description: is.text,
  input: is.anything,
  output: is.anything,
  guards: is.record({ input: is.func, output: is.func }),
  scopes: is.listOf(is.label),
};

interface Shared {
  readonly name: string;
  readonly description?: string;
  readonly input?: Schema;
  readonly output?: Schema;
  readonly guards?: { readonly input?: UserFunction; readonly output?: UserFunction };
  readonly scopes?: readonly string[];
}

/** Checks a constructor's options, and gives the words that its messages begin with. */
export function checked(kind: string, options: unknown, rules: is.Rules): string {
  const named = isObject(options) && typeof options.name === "string";
  const where = named ? `${kind} "${options.name}"` : `This ${kind}`;
  is.checkOptions(where, options, { ...COMMON_RULES, ...rules });
  return where;
}

export function contractOf(where: string, { name, description = "", input, output }: Shared): Contract {
  return {
    name,
    description,
    input: input === undefined ? undefined : jsonSchemaOf(input, "input", `${where}: "input"`),
    output: output === undefined ? undefined : jsonSchemaOf(output, "output", `${where}: "output"`),
  };
}

export function codeOf(options: Shared, own: Readonly<Record<string, UserFunction | undefined>> = {}): Code {
  const all = { ...own, "guards.input": options.guards?.input, "guards.output": options.guards?.output };
  const functions: Record<string, UserFunction> = {};
  for (const [name, fn] of Object.entries(all)) if (fn) functions[name] = fn;
  return { input: options.input, output: options.output, functions };
}

/** What a runnable inherits from its parts. It needs the scopes of those that it cannot do without. */
export function reachOf(options: Shared, parts: readonly Runnable[], needed: readonly Runnable[] = parts) {
  return {
    scopes: [...new Set([...(options.scopes ?? []), ...needed.flatMap(({ spec }) => spec.scopes)])].sort(),
    writes: parts.some(({ spec }) => spec.writes),
    waits: parts.some(({ spec }) => spec.waits),
  };
}

export interface ModelOptions {
  /** An alias from the config's `models`, or `provider/model`. */
  readonly model: string;
  readonly instructions?: string;
  readonly temperature?: number;
  readonly maxOutputTokens?: number;
  /** For each model call. */
  readonly timeout?: Duration;
  /** For each model call. */
  readonly retries?: number;
}

export const MODEL_RULES: is.Rules = {
  model: is.required({ ...is.text, expects: 'an alias from the config\'s "models", or "provider/model"' }),
  instructions: is.text,
  temperature: {
    expects: "a number from 0 to 2",
    test: (value) => typeof value === "number" && value >= 0 && value <= 2,
  },
  maxOutputTokens: is.whole(1),
  timeout: is.duration,
  retries: is.whole(0),
};

export function settingsOf(options: ModelOptions): ModelSettings {
  const { model, instructions = "", temperature, maxOutputTokens = 8192, timeout = "120s" } = options;
  const timeoutMs = is.millisecondsOf(timeout);
  return { model, instructions, temperature, maxOutputTokens, timeoutMs, retries: options.retries ?? 2 };
}
