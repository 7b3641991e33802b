import type { Json, JsonSchema } from "../core/json.js";
import { validate } from "./schema.js";

/**
 * For protocols that carry words where a schema may want data: text stays text, unless the schema
 * refuses it and it is JSON. Whoever checks the value next names what is wrong with anything else.
 */
export async function fromText(schema: JsonSchema | undefined, value: Json): Promise<Json> {
  if (typeof value !== "string" || (await validate(schema, value)).ok) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}
