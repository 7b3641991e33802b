import { ConvokeError, suggest } from "../core/errors.js";
import { isObject, type JsonSchema } from "../core/json.js";
import { NAME } from "../core/references.js";

/** What one option may hold. JavaScript and YAML users get from this what the types give the rest. */
export interface Rule {
  readonly expects: string;
  readonly test: (value: unknown) => boolean;
  readonly required?: true;
  /** The value may be a key, so no message repeats it. */
  readonly secret?: true;
  /** The option beside it without which it would be ignored. */
  readonly onlyWith?: string;
  /** The option beside it that would have it ignored. */
  readonly notWith?: string;
  /**
   * What text stands for under this option in YAML. `mapper` is a function or a template of references, `result` is
   * a mapper or a step's name, `check` is a runnable or a function, and `model` is a model object if the module
   * exports one, or else itself. A `path` is relative to the YAML file. `text` is an exported function, or itself.
   */
  readonly names?:
    | "runnable"
    | "function"
    | "schema"
    | "mapper"
    | "result"
    | "check"
    | "model"
    | "path"
    | "text";
  readonly fields?: Rules;
  readonly items?: Rule;
  /** For an object whose keys the user chooses. */
  readonly values?: Rule;
  readonly choices?: readonly Rule[];
  /** As much of `test` as convoke.schema.json can say, where `fields`, `items` and `choices` do not say it. */
  readonly schema?: JsonSchema;
}

export type Rules = Readonly<Record<string, Rule>>;
export type Trail = readonly (string | number)[];

/** `base` is the way to the options within a larger whole. It goes into an error's `at`, and not its message. */
export function checkOptions(where: string, options: unknown, rules: Rules, base: Trail = []): void {
  checkValue((at, problem) => badOption(where, [...base, ...at], problem), [], options, record(rules));
}

export function badOption(where: string, at: Trail, problem: string): ConvokeError {
  return new ConvokeError("bad-config", `${where} ${problem}`, { at });
}

function checkValue(
  fault: (at: Trail, problem: string) => Error,
  at: Trail,
  value: unknown,
  rule: Rule,
): void {
  const option = at.length > 0 ? `"${at.join(".")}"` : "its options";
  if (value === undefined && at.length > 0) {
    if (rule.required) throw fault(at, `needs ${option}: ${rule.expects}.`);
    return;
  }
  if (!rule.test(value)) {
    if (rule.secret) throw fault(at, `needs ${option} to be ${rule.expects}.`);
    throw fault(at, `has ${shown(value)} for ${option}, which takes ${rule.expects}.`);
  }
  if (rule.items && Array.isArray(value)) {
    for (const [index, item] of value.entries())
      checkValue(fault, [...at, index], item, { secret: rule.secret, ...required(rule.items) });
  }
  if (rule.values && isObject(value)) {
    for (const [key, item] of Object.entries(value))
      checkValue(fault, [...at, key], item, required(rule.values));
  }
  if (!rule.fields || !isObject(value)) return;
  const known = Object.keys(rule.fields);
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    const meant = known.find((key) => key.toLowerCase() === unknown.toLowerCase().replace(/[_-]/g, ""));
    throw fault([...at, unknown], `has the unknown option "${unknown}".${suggest(meant ?? unknown, known)}`);
  }
  for (const [key, field] of Object.entries(rule.fields))
    if (value[key] !== undefined || field.required)
      checkValue(fault, [...at, key], value[key], { secret: rule.secret, ...field });
  for (const [key, { onlyWith, notWith }] of Object.entries(rule.fields)) {
    if (value[key] === undefined) continue;
    const refuse = (problem: string): Error => fault([...at, key], `has "${key}", which ${problem}`);
    if (onlyWith && value[onlyWith] === undefined)
      throw refuse(`does nothing without "${onlyWith}". Add that, or remove "${key}".`);
    if (notWith && value[notWith] !== undefined && value[notWith] !== false)
      throw refuse(`would be ignored beside "${notWith}". Remove one.`);
  }
}

function shown(value: unknown): string {
  if (typeof value === "function") return "a function";
  if (isObject(value) && typeof value.returns === "function") return "a flow that lacks its .returns(…)";
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "an object";
  return typeof value === "string" ? JSON.stringify(value.slice(0, 60)) : String(value);
}

export function required(rule: Rule): Rule {
  return { ...rule, required: true };
}

export function onlyWith(other: string, rule: Rule): Rule {
  return { ...rule, onlyWith: other };
}

export function notWith(other: string, rule: Rule): Rule {
  return { ...rule, notWith: other };
}

export function record(fields: Rules): Rule {
  return { expects: `an object with ${Object.keys(fields).join(", ")}`, test: isObject, fields };
}

export function listOf(items: Rule): Rule {
  return { expects: `a list, each item ${items.expects}`, test: Array.isArray, items };
}

export function mapOf(values: Rule): Rule {
  return { expects: `an object, each value ${values.expects}`, test: isObject, values };
}

export function either(...rules: readonly Rule[]): Rule {
  return {
    expects: rules.map(({ expects }) => expects).join(", or "),
    test: (value) => rules.some(({ test }) => test(value)),
    fields: rules.find(({ fields }) => fields)?.fields,
    names: rules.find(({ names }) => names)?.names,
    choices: rules,
  };
}

export function oneOf(...choices: readonly string[]): Rule {
  return {
    expects: `one of ${choices.map((choice) => `"${choice}"`).join(", ")}`,
    test: (value) => choices.some((choice) => choice === value),
    schema: { enum: choices },
  };
}

export function whole(least: number): Rule {
  return {
    expects: `a whole number, ${least} or more`,
    test: (value) => Number.isSafeInteger(value) && Number(value) >= least,
    schema: { type: "integer", minimum: least },
  };
}

export function between(least: number, most: number): Rule {
  return {
    expects: `a number from ${least} to ${most}`,
    test: (value) => typeof value === "number" && value >= least && value <= most,
    schema: { type: "number", minimum: least, maximum: most },
  };
}

/** Text that passes a test, which is usually a regular expression. */
export function matching(pattern: Pick<RegExp, "test">, expects: string): Rule {
  return {
    expects,
    test: (value) => typeof value === "string" && pattern.test(value),
    schema: { type: "string" },
  };
}

export const money: Rule = {
  expects: "a number of US dollars, above 0",
  test: (value) => typeof value === "number" && value > 0 && Number.isFinite(value),
  schema: { type: "number", exclusiveMinimum: 0 },
};

export const anything: Rule = { expects: "any value", test: () => true, schema: {} };

function ofType(type: "string" | "boolean", expects: string): Rule {
  return { expects, test: (value) => typeof value === type, schema: { type } };
}

export const text = ofType("string", "text");
export const flag = ofType("boolean", "true or false");
export const func: Rule = {
  expects: "a function",
  test: (value) => typeof value === "function",
  names: "function",
};
export const object: Rule = {
  expects: "an object, keyed by name",
  test: isObject,
  schema: { type: "object" },
};

export const name: Rule = {
  expects: "a name of up to 64 letters, digits, _ and -, which begins with a letter or _",
  test: (value) => typeof value === "string" && value.length <= 64 && NAME.test(value),
  schema: { type: "string", minLength: 1, maxLength: 64 },
};

/** An id that comes from outside: a run's, a tenant's, a person's. */
export const label: Rule = {
  expects: "text of 1 to 200 characters, with no control characters",
  test: (value) => typeof value === "string" && /^[^\p{Cc}\p{Cs}]{1,200}$/u.test(value),
  schema: { type: "string", minLength: 1, maxLength: 200 },
};
