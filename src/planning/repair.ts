/** The slips in a value that have only one reading. Plans, tool calls and structured replies all get these repairs. */

import { isList, isObject, type Json, type JsonObject, type JsonSchema, toJson } from "../core/json.js";
import { parseJson } from "../core/outside-json.js";
import { choicesOf, propertiesOf, requiredOf, typeNameOf } from "../schemas/keywords.js";
import {
  ANY,
  fieldOfSchema,
  isUnknown,
  kindOf,
  kindsOf,
  type SchemaForm,
  typeOfSchema,
  type Wanted,
} from "./types.js";

/** Is told of each repair, in words that can follow the name of its place. */
export type Told = (at: readonly string[], repair: string) => void;

/** The value with its slips repaired. It is not checked: whatever else is wrong stays for the schema to refuse. */
export function repaired(value: Json, schema: JsonSchema | undefined, tell: Told = () => {}): Json {
  const visit = (given: Json, wanted: Wanted, at: readonly string[]): Json => {
    if (wanted.length === 0 || wanted.some(isUnknown)) return given;
    const meant = typeof given === "string" ? (decoded(given, wanted) ?? given) : given;
    if (meant !== given) tell(at, "read as JSON, since it cannot be text.");
    const forms = wanted.filter((form) => kindOf(form) === typeNameOf(meant));
    if (isList(meant))
      return meant.map((item, index) => visit(item, fieldIn(forms, String(index)), [...at, String(index)]));
    if (!isObject(meant)) return meant;
    const tagged = forms.length > 1 ? forms.filter((form) => hasTagsOf(meant, form)) : forms;
    const fields = Object.entries(meant).flatMap(([key, item]) => {
      const field = fieldIn(tagged, key);
      if (item !== null || !mustBeLeftOut(key, field, tagged))
        return [[key, visit(item, field, [...at, key])]];
      tell([...at, key], "left out, since it is optional and cannot be null.");
      return [];
    });
    return Object.fromEntries(fields);
  };
  return visit(value, typeOfSchema(schema), []);
}

/** What the text spells in JSON, where text is not allowed and that is. A number that would lose digits stays text. */
function decoded(text: string, wanted: Wanted): Json | undefined {
  if (allows(wanted, "string")) return undefined;
  try {
    const value = toJson(parseJson(text), "It");
    return allows(wanted, typeNameOf(value)) ? value : undefined;
  } catch {
    return undefined;
  }
}

function allows(wanted: Wanted, kind: string): boolean {
  return wanted.some((form) => isUnknown(form) || kindsOf(form).includes(kind));
}

/** Whatever any of the forms allows for a field, so that a repair is made only if it is right for them all. */
function fieldIn(forms: Wanted, key: string): Wanted {
  const fields = forms.map((form) => {
    const field = fieldOfSchema(form, key);
    const isUnlisted = field.length === 0 && form.schema.additionalProperties !== false;
    return isUnlisted ? ANY : field;
  });
  return [...new Set(fields.flat())];
}

function mustBeLeftOut(key: string, field: Wanted, forms: Wanted): boolean {
  return (
    field.length > 0 &&
    !allows(field, "null") &&
    forms.every(({ schema }) => !requiredOf(schema).includes(key))
  );
}

/** False where the value's tag, such as `"kind": "card"`, shows that it is another member of a union. */
function hasTagsOf(value: JsonObject, { schema }: SchemaForm): boolean {
  return Object.entries(propertiesOf(schema)).every(([key, field]) => {
    const choices = isObject(field) ? choicesOf(field) : undefined;
    const tag = value[key];
    return (
      typeof tag !== "string" || !choices?.every((one) => typeof one === "string") || choices.includes(tag)
    );
  });
}
