import type { Json, JsonSchema } from "../core/json.js";
import { tryJson } from "../core/outside-json.js";
import { validate } from "./schema.js";

/**
 * For protocols that carry words where a schema may want data: text stays text, unless the schema
 * refuses it and it is JSON. Whoever checks the value next names what is wrong with anything else.
 */
export async function fromText(schema: JsonSchema | undefined, value: Json): Promise<Json> {
  if (typeof value !== "string" || (await validate(schema, value)).ok) return value;
  const data = tryJson(value);
  return data === undefined ? value : data;
}
