/** Names and ids as providers accept them. Each depends on the original alone, so it holds across turns and restarts. */
import { digest } from "../../core/digest.js";
import { isList, isObject, type Json, type JsonObject, type JsonSchema } from "../../core/json.js";
import { propertiesOf } from "../../schemas/keywords.js";
import type { Maker } from "./maker.js";

/** A tool's name. */
export function wireName(name: string): string {
  return /^[A-Za-z_][\w-]{0,63}$/.test(name) ? name : standIn("tool", name);
}

/** The ids that a maker's API takes for a call. After a fallback, the id is one that another provider gave. */
const CALL_IDS: Partial<Record<Maker, RegExp>> = {
  anthropic: /^[\w-]{1,64}$/,
  openai: /^[\w-]{1,40}$/,
  mistral: /^[A-Za-z0-9]{9}$/,
};

export function wireId(id: string, maker: Maker | undefined): string {
  return maker && CALL_IDS[maker]?.test(id) === false ? digest(id).slice(0, 9) : id;
}

/** Anthropic refuses a tool with an argument such as `订单号` or `filter[status]`. */
function wireField(name: string, maker: Maker | undefined): string {
  return maker !== "anthropic" || /^[\w.-]{1,64}$/.test(name) ? name : standIn("field", name);
}

export function withWireFields(fields: JsonObject, maker: Maker | undefined): JsonObject {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [wireField(name, maker), value]));
}

/** A tool's input. A field that is renamed has its own name as its title, since instructions speak of it by that. */
export function inputWithWireFields(input: JsonSchema, maker: Maker | undefined): JsonSchema {
  const fields = Object.entries(propertiesOf(input));
  if (fields.every(([name]) => wireField(name, maker) === name)) return input;
  const titled = fields.map(([name, field]): [string, Json] =>
    wireField(name, maker) !== name && isObject(field) ? [name, { ...field, title: name }] : [name, field],
  );
  const required = isList(input.required) ? input.required.map((name) => wireField(String(name), maker)) : [];
  return { ...input, properties: withWireFields(Object.fromEntries(titled), maker), required };
}

/** A call's arguments with the tool's own field names. The rest of the text is left as the model wrote it. */
export function withOwnFields(written: string, input: JsonSchema, maker: Maker | undefined): string {
  return Object.keys(propertiesOf(input)).reduce((text, name) => {
    const wire = wireField(name, maker);
    return wire === name ? text : text.replaceAll(`"${wire}"`, () => JSON.stringify(name));
  }, written);
}

function standIn(kind: string, name: string): string {
  const words = name.match(/[A-Za-z0-9]+/g) ?? [];
  return `${[kind, ...words].join("_").slice(0, 53)}_${digest(name).slice(0, 10)}`;
}
