import type { StandardSchemaV1 } from "@standard-schema/spec";
import { remembered } from "../core/collections/maps.js";
import { ConvokeError, messageOf } from "../core/errors.js";
import { canonical, copy, isObject, type Json, type JsonSchema, toJson } from "../core/json.js";
import type { Checked } from "../core/model.js";
import { faultsOf } from "./issues.js";
import { checkJson, flawOf } from "./json-schema.js";
import { mapSchema } from "./keywords.js";
import { converterOf, type Side } from "./libraries.js";
import { checkStandard, isStandard } from "./standard.js";
import { modernise, withoutNoise } from "./tidy.js";

/** A Standard Schema, such as Zod's, or a plain JSON Schema. */
export type Schema = StandardSchemaV1 | { readonly [key: string]: unknown };

const converted = { input: new WeakMap<Schema, JsonSchema>(), output: new WeakMap<Schema, JsonSchema>() };

/**
 * What a schema accepts (`input`) or gives back (`output`), as JSON Schema 2020-12. It is `{}` where
 * that cannot be known. `where` names the schema in the error for one that cannot be used.
 */
export function jsonSchemaOf(schema: Schema, side: Side, where: string): JsonSchema {
  if (isStandard(schema)) return remembered(converted[side], schema, () => exported(schema, side, where));
  return remembered(converted.input, schema, () => plain(schema, where));
}

/**
 * What must be written for an output to pass its schema: the side before its defaults and transforms. Nothing where
 * that is the same as what comes out. Objects are closed, since a field that the schema does not list is not wanted.
 */
export function writtenSideOf(schema: Schema, where: string): JsonSchema | undefined {
  const closed = (side: Side): JsonSchema =>
    mapSchema(jsonSchemaOf(schema, side, where), (part) =>
      part.properties ? { ...part, additionalProperties: part.additionalProperties ?? false } : part,
    );
  const written = closed("input");
  return canonical(written) === canonical(closed("output")) ? undefined : written;
}

/** For a schema that a model must write to. One that only code meets can do without a JSON Schema. */
export function assertShowable(schema: Schema | undefined, where: string): void {
  if (!isStandard(schema) || converterOf(schema)) return;
  const problem = `cannot be shown to a model, since its library ("${schema["~standard"].vendor}") gives no JSON Schema`;
  const fix =
    "Use Zod, Valibot, ArkType or a plain JSON Schema, or give it Standard JSON Schema's ~standard.jsonSchema.";
  throw new ConvokeError("bad-config", `${where} ${problem}. ${fix}`);
}

/** The value with the schema's defaults applied, as JSON that nobody else holds; or what is wrong with it. */
export function validate(schema: Schema | undefined, value: Json): Checked | Promise<Checked> {
  if (schema === undefined) return { ok: true, value: copy(value) };
  if (isStandard(schema)) return checkStandard(value, schema);
  const checked = checkJson(value, jsonSchemaOf(schema, "input", "The schema"));
  return checked.issues.length === 0
    ? { ok: true, value: checked.value }
    : { ok: false, faults: faultsOf(checked.issues) };
}

function exported(schema: StandardSchemaV1, side: Side, where: string): JsonSchema {
  // A type that JSON lacks shows on the input side.
  if (side === "output") jsonSchemaOf(schema, "input", where);
  const convert = converterOf(schema);
  if (!convert) return {};
  try {
    const json = toJson(convert(side), "It");
    return isObject(json) ? withoutNoise(json) : {};
  } catch (cause) {
    if (side === "input") {
      const fix = "Use JSON types, such as z.iso.datetime() for a date, and convert inside your own code.";
      throw new ConvokeError(
        "bad-config",
        `${where} cannot be JSON: ${messageOf(cause).replace(/\.$/, "")}. ${fix}`,
        { cause },
      );
    }
    // What a transform gives is not known until it runs.
    return {};
  }
}

function plain(schema: unknown, where: string): JsonSchema {
  const refuse = (reason: string): ConvokeError => new ConvokeError("bad-config", `${where} ${reason}`);
  const expected =
    "is not a schema. Give a Standard Schema, such as z.object({ … }), or a JSON Schema object.";
  if (!isObject(schema)) throw refuse(expected);
  if (typeof schema.safeParse === "function") throw refuse("is from a Zod older than 3.24. Upgrade Zod.");
  if (holdsStandard(schema, new Set())) {
    throw refuse("is a plain object with schemas inside it. Wrap the fields, as in z.object({ … }).");
  }
  let json: Json;
  try {
    json = toJson(schema, "it");
  } catch (error) {
    throw refuse(`is not a valid JSON Schema: ${messageOf(error)}`);
  }
  if (!isObject(json)) throw refuse(expected);
  const modern = modernise(json);
  const flaw = flawOf(modern);
  if (flaw) throw refuse(`is not a valid JSON Schema: ${flaw}.`);
  return modern;
}

function holdsStandard(value: unknown, seen: Set<unknown>): boolean {
  if (isStandard(value)) return true;
  if (typeof value !== "object" || value === null || seen.has(value)) return false;
  seen.add(value);
  return Object.values(value).some((item) => holdsStandard(item, seen));
}
