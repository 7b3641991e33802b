/**
 * Asks each schema library for JSON Schema, so that all answer alike. What only code can check, such as a refinement,
 * is left out. A type that JSON lacks, such as a Date, throws on the input side. What a transform gives is `{}`.
 */
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { ConversionConfig } from "@valibot/to-json-schema";
import type { ZodSchema } from "zod/v3";
import type { $ZodType } from "zod/v4/core";
import { loadValibotConverter, loadZod3Converter, loadZodCore } from "#lazy";
import { isObject } from "../core/json.js";

/** What a schema accepts, or what it gives back. They differ where it has defaults or transforms. */
export type Side = "input" | "output";

type Converter = (side: Side) => unknown;
type ValibotSchema = Parameters<ReturnType<typeof loadValibotConverter>["toJsonSchema"]>[0];

const target = "draft-2020-12";

/** Nothing for a library that gives no JSON Schema. */
export function converterOf(schema: StandardSchemaV1): Converter | undefined {
  if (convertsItself(schema)) {
    const { jsonSchema, vendor } = schema["~standard"];
    return (side) => jsonSchema[side]({ target, libraryOptions: OPTIONS.get(vendor)?.(side) });
  }
  if (isZod4(schema)) return (side) => fromZod4(schema, side);
  if (isZod3(schema)) return (side) => fromZod3(schema, side);
  if (!isValibot(schema)) return undefined;
  return (side) =>
    loadValibotConverter().toJsonSchema(schema, { target, typeMode: side, ...forValibot(side) });
}

function convertsItself(schema: StandardSchemaV1): schema is StandardSchemaV1 & StandardJSONSchemaV1 {
  return "jsonSchema" in schema["~standard"];
}

function isZod4(schema: object): schema is $ZodType {
  return "_zod" in schema;
}

function isZod3(schema: StandardSchemaV1): schema is ZodSchema {
  return schema["~standard"].vendor === "zod" && "_def" in schema;
}

function isValibot(schema: StandardSchemaV1): schema is ValibotSchema {
  return schema["~standard"].vendor === "valibot" && "kind" in schema;
}

const OPTIONS = new Map<string, (side: Side) => Record<string, unknown>>([
  ["zod", forZod],
  ["valibot", (side) => ({ ...forValibot(side) })],
  ["arktype", forArkType],
]);

function forZod(side: Side): { unrepresentable: "throw" | "any" } {
  return { unrepresentable: side === "input" ? "throw" : "any" };
}

function forValibot(side: Side): ConversionConfig {
  return {
    overrideAction: ({ valibotAction, jsonSchema, errors }) =>
      errors && (side === "output" && valibotAction.kind === "transformation" ? {} : jsonSchema),
  };
}

/** By itself ArkType gives `{}` for what JSON lacks. */
function forArkType(side: Side): Record<string, unknown> {
  const lacks = (what: string) => () => notInJson(what);
  const fallback = {
    date: lacks("a Date"),
    proto: lacks("an instance"),
    domain: lacks("a BigInt or symbol"),
  };
  return side === "input" ? { fallback } : {};
}

function notInJson(what: string): never {
  throw new Error(`JSON cannot carry ${what}`);
}

/** Zod Mini, and Zod before 4.2. */
function fromZod4(schema: $ZodType, side: Side): unknown {
  const { toJSONSchema } = loadZodCore();
  return toJSONSchema(schema, {
    target,
    io: side,
    ...forZod(side),
    // An older copy of Zod keeps descriptions where this copy cannot see them.
    override({ zodSchema, jsonSchema }) {
      if ("description" in zodSchema && typeof zodSchema.description === "string")
        jsonSchema.description = zodSchema.description;
    },
  });
}

const NOT_IN_JSON = /^Zod(Date|BigInt|Map|Set|Symbol|Function|Promise|NaN)$/;

function fromZod3(schema: ZodSchema, side: Side): unknown {
  const { zodToJsonSchema, ignoreOverride } = loadZod3Converter();
  return zodToJsonSchema(schema, {
    pipeStrategy: side,
    // As in Zod 4, an object that drops unknown fields accepts them, and gives none back.
    ...(side === "input" && { removeAdditionalStrategy: "strict", allowedAdditionalProperties: undefined }),
    override(definition, _, seen) {
      const { typeName, effect, coerce }: Record<string, unknown> = { ...definition };
      const [, lacking] = NOT_IN_JSON.exec(String(typeName)) ?? [];
      if (side === "input" && lacking && !coerce) notInJson(`a ${lacking}`);
      if (side === "output" && isObject(effect) && effect.type === "transform") return {};
      // A part that is used twice is spelt out twice. Only one that holds itself needs a reference.
      return seen?.jsonSchema ? { ...seen.jsonSchema } : ignoreOverride;
    },
  });
}
