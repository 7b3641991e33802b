import { resolve } from "node:path";
import { suggest } from "../../core/errors.js";
import { isList, isObject, type Json, type JsonObject } from "../../core/json.js";
import { isRunnable, type Runnable } from "../../define/runnable.js";
import type { Rule, Rules, Trail } from "../../schemas/options.js";
import { jsonSchemaOf } from "../../schemas/schema.js";
import type { Exports } from "../code.js";
import type { YamlFile } from "./document.js";
import { call, KINDS, type Kind } from "./kinds.js";

/** A part of the file: the prefix of its error messages, its location and its value. */
export interface Subject {
  readonly where: string;
  readonly at: Trail;
  readonly options: JsonObject;
  readonly rules: Rules;
}

export interface Module {
  readonly name: string;
  readonly exports: Exports;
}

const IDENTIFIER = /^[A-Za-z_]\w*$/;
/** One word in camelCase or snake_case. As text it would be a slip in a function's name. */
const SPELLED_AS_CODE = /^[a-z]+[A-Z_]\w*$/;

/** Turns a file's definitions into runnables, each once, with names replaced by what they name. */
export class Definitions {
  readonly #subjects = new Map<string, Subject & { readonly kind: Kind }>();
  readonly #exported = new Map<string, Runnable>();
  readonly #built = new Map<string, Runnable>();
  /** Those being built, outermost first. */
  readonly #building = new Set<string>();

  constructor(
    private readonly yaml: YamlFile,
    private readonly folder: string,
    private readonly module?: Module,
    connected: readonly Runnable[] = [],
  ) {
    for (const tool of connected) this.#exported.set(tool.name, tool);
    for (const [name, value] of Object.entries(module?.exports ?? {})) {
      if (isRunnable(value)) this.#exported.set(name, value).set(value.name, value);
    }
    for (const [section, entries] of Object.entries(yaml.data)) {
      const kind = Object.hasOwn(KINDS, section) ? KINDS[section] : undefined;
      if (!kind || !isObject(entries)) continue;
      for (const [name, options] of Object.entries(entries)) this.#declare(kind, [section, name], options);
    }
  }

  /** In the order written. */
  all(): Runnable[] {
    return Array.from(this.#subjects.keys(), (name) => this.#build(name)).filter(isRunnable);
  }

  trailOf(name: string): Trail | undefined {
    return this.#subjects.get(name)?.at;
  }

  /** Its options, with each name replaced by what the option's rule says that it names. */
  resolve(subject: Subject): Record<string, unknown> {
    const walk = (value: Json, at: Trail, rule?: Rule): unknown => {
      if (!rule) return value;
      if (rule.names && typeof value === "string") return this.#named(subject, at, rule.names, value);
      if (rule.names === "schema" && isObject(value)) {
        this.yaml.check([...subject.at, ...at], () =>
          jsonSchemaOf(value, "input", `${subject.where}: "${at.at(-1)}"`),
        );
      }
      if (isList(value)) return value.map((item, index) => walk(item, [...at, index], rule.items));
      return isObject(value) ? fields(value, at, rule) : value;
    };
    const fields = (value: JsonObject, at: Trail, rule: Pick<Rule, "fields" | "values">) =>
      Object.fromEntries(
        Object.entries(value).map(([key, item]) => [
          key,
          walk(item, [...at, key], rule.values ?? rule.fields?.[key]),
        ]),
      );
    return fields(subject.options, [], { fields: subject.rules });
  }

  #declare(kind: Kind, at: readonly [string, string], options: Json): void {
    const [, name] = at;
    const where = `${kind.name} "${name}"`;
    const other = this.#subjects.get(name);
    if (other || this.#exported.get(name)?.name === name) {
      const first = other
        ? `${other.kind.name} at ${this.yaml.place(other.at)}`
        : `one in ${this.module?.name}`;
      throw this.yaml.fault(
        at,
        `Two things are named "${name}": this ${kind.name}, and the ${first}. Rename one.`,
      );
    }
    if (!isObject(options)) throw this.yaml.fault(at, `${where} needs a mapping of its options beneath it.`);
    if (options.name !== undefined && options.name !== name) {
      throw this.yaml.fault([...at, "name"], `${where} takes its name from its key. Remove "name".`);
    }
    this.#subjects.set(name, { kind, where, at, options: { ...options, name }, rules: kind.rules });
  }

  #build(name: string): Runnable | undefined {
    const subject = this.#subjects.get(name);
    if (!subject || this.#built.has(name)) return this.#built.get(name);
    this.#building.add(name);
    const options = this.resolve(subject);
    this.#building.delete(name);
    const runnable = this.yaml.check(subject.at, () => call(subject.kind.make, [options]));
    if (isRunnable(runnable)) this.#built.set(name, runnable);
    return this.#built.get(name);
  }

  #named(subject: Subject, at: Trail, slot: NonNullable<Rule["names"]>, name: string): unknown {
    const exports = this.module?.exports ?? {};
    const exported = Object.hasOwn(exports, name) ? exports[name] : undefined;
    switch (slot) {
      case "runnable":
        return this.#runnable(subject, at, name);
      case "check":
        return typeof exported === "function" && !this.#subjects.has(name)
          ? exported
          : this.#runnable(subject, at, name, Object.keys(exports));
      case "function":
      case "schema":
        return this.#export(subject, at, slot, name);
      case "mapper":
        return exported || IDENTIFIER.test(name) ? this.#export(subject, at, "function", name) : name;
      case "result": {
        const { steps } = subject.options;
        const isStep = isList(steps) && steps.some((step) => isObject(step) && step.name === name);
        return !isStep && typeof exported === "function" ? exported : name;
      }
      case "path":
        return name && resolve(this.folder, name);
      case "text":
        return typeof exported === "function" || (this.module && SPELLED_AS_CODE.test(name))
          ? this.#export(subject, at, "function", name)
          : name;
      case "model":
        return isObject(exported) && "specificationVersion" in exported ? exported : name;
    }
  }

  #runnable(
    { where, at: base }: Subject,
    at: Trail,
    name: string,
    otherChoices: readonly string[] = [],
  ): Runnable {
    if (this.#building.has(name)) {
      const line = [...this.#building];
      const circle = [...line.slice(line.indexOf(name)), name].join(" -> ");
      throw this.yaml.fault([...base, ...at], `${where} is a part of itself: ${circle}. Break the circle.`);
    }
    const runnable = this.#build(name) ?? this.#exported.get(name);
    if (runnable) return runnable;
    const verb = at.at(-1) === "run" ? "runs" : `lists the ${String(at[0]).replace(/s$/, "")}`;
    const hint = suggest(name, [...this.#subjects.keys(), ...this.#exported.keys(), ...otherChoices]);
    throw this.yaml.fault([...base, ...at], `${where} ${verb} "${name}", which is not defined.${hint}`);
  }

  #export({ where, at: base }: Subject, at: Trail, what: "function" | "schema", name: string): unknown {
    const fitting = Object.entries(this.module?.exports ?? {}).filter(([, value]) =>
      what === "function" ? typeof value === "function" : isObject(value) || "~standard" in Object(value),
    );
    const found = fitting.find(([key]) => key === name);
    if (found) return found[1];
    const hint = suggest(
      name,
      fitting.map(([key]) => key),
    );
    const cause = this.module
      ? `but ${this.module.name} exports no such ${what}.${hint}`
      : `but the config has no "module" to take it from.`;
    const flag = /^(yes|no|on|off)$/i.test(name) ? " For yes or no, write true or false." : "";
    const problem = `names the ${what} "${name}" for "${at.at(-1)}", ${cause}${flag}`;
    throw this.yaml.fault([...base, ...at], `${where} ${problem}`);
  }
}
