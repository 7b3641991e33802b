import { isObject, type Json, type JsonSchema, textOf } from "../core/json.js";
import {
  choicesOf,
  followRef,
  keysOfPointer,
  listOf,
  mapSchema,
  propertiesOf,
  requiredOf,
  typeNamesOf,
  without,
} from "./keywords.js";

interface Scope {
  readonly root: JsonSchema;
  /** The `$ref`s that occur twice or more. Spelling those out in place could double the text at each level. */
  readonly shared: ReadonlySet<string>;
  /** The `$ref`s being spelt out at this point. */
  readonly above: readonly string[];
  /** The name given to each shared `$ref` met so far. */
  readonly names: Map<string, string>;
}

/** A type as the members of a union, and the remarks to put after it. */
interface Phrase {
  readonly options: readonly string[];
  readonly notes: readonly string[];
}

/**
 * A schema on one line, much as TypeScript would write it: `{id: string, tags?: string[]}`. A type that
 * is used twice is spelt out once, after `where`. For a part of a schema, `root` is the whole.
 */
export function describeSchema(schema: JsonSchema | undefined, root = schema): string {
  if (!schema || !root) return "any";
  const scope: Scope = { root, shared: sharedRefs(root), above: [], names: new Map() };
  const main = write(schema === root && scope.shared.has("#") ? { $ref: "#" } : schema, scope);
  const definitions: string[] = [];
  // Writing one definition may name another, which this loop then reaches.
  for (const [ref, name] of scope.names) definitions.push(`${name} = ${write(followRef(ref, root), scope)}`);
  return definitions.length > 0 ? `${main} where ${definitions.join("; ")}` : main;
}

function sharedRefs(root: JsonSchema): Set<string> {
  const seen = new Set(["#"]);
  const shared = new Set<string>();
  mapSchema(root, (part) => {
    if (typeof part.$ref === "string") (seen.has(part.$ref) ? shared : seen).add(part.$ref);
    return part;
  });
  return shared;
}

function write(schema: Json | undefined, scope: Scope): string {
  const { options, notes } = phraseOf(schema, scope);
  return options.join("|") + comment(notes);
}

function comment(notes: readonly string[]): string {
  const text = [...new Set(notes)].join("; ").replace(/\s+/g, " ").replaceAll("*/", "* /").trim();
  return text ? ` /* ${text} */` : "";
}

function phraseOf(schema: Json | undefined, scope: Scope): Phrase {
  if (!isObject(schema)) return { options: [schema === false ? "never" : "any"], notes: [] };
  const parts = [
    ...(typeof schema.$ref === "string" ? [refPhrase(schema.$ref, scope)] : []),
    ...listOf(schema.allOf).map((part) => phraseOf(part, scope)),
    ...[schema.anyOf, schema.oneOf].flatMap((union) => (union ? [unionPhrase(listOf(union), scope)] : [])),
  ];
  // Beside a union or a reference, a bare `type` only repeats what they say.
  const bare = parts.some(saysSomething) && !schema.properties && !schema.items && !choicesOf(schema);
  if (!bare) parts.unshift(ownPhrase(schema, scope));
  const telling = parts.filter(saysSomething);
  return {
    options: telling.length > 1 ? [telling.map(grouped).join(" & ")] : (telling[0]?.options ?? ["any"]),
    notes: [...notesOf(schema), ...parts.flatMap((part) => part.notes)],
  };
}

function saysSomething({ options }: Phrase): boolean {
  return !options.includes("any");
}

function grouped({ options }: Phrase): string {
  return options.length > 1 ? `(${options.join("|")})` : options.join();
}

function refPhrase(ref: string, scope: Scope): Phrase {
  const target = followRef(ref, scope.root);
  const trivial = !isObject(target) || Object.keys(without(target, "type")).length === 0;
  const repeated = scope.shared.has(ref) || scope.names.has(ref) || scope.above.includes(ref);
  if (trivial || !repeated) return phraseOf(target, { ...scope, above: [...scope.above, ref] });
  const name = scope.names.get(ref) ?? freshName(ref, scope);
  scope.names.set(ref, name);
  return { options: [name], notes: [] };
}

function freshName(ref: string, scope: Scope): string {
  const given = keysOfPointer(ref).at(-1) ?? "Self";
  const usable = /^[A-Z]\w*$/.test(given) && ![...scope.names.values()].includes(given);
  return usable ? given : `T${scope.names.size + 1}`;
}

function unionPhrase(branches: readonly Json[], scope: Scope): Phrase {
  const options = branches.flatMap((branch) => {
    const phrase = phraseOf(branch, scope);
    return phrase.notes.length > 0 ? [phrase.options.join("|") + comment(phrase.notes)] : phrase.options;
  });
  return { options: [...new Set(options)], notes: [] };
}

function ownPhrase(schema: JsonSchema, scope: Scope): Phrase {
  const choices = choicesOf(schema);
  if (choices) return { options: choices.map((choice) => JSON.stringify(choice)), notes: [] };
  const options = typeNamesOf(schema).map((type) => {
    if (type === "object") return writeObject(schema, scope);
    return type === "array" ? writeList(schema, scope) : type;
  });
  return { options: options.length > 0 ? options : ["any"], notes: [] };
}

function writeObject(schema: JsonSchema, scope: Scope): string {
  const required = new Set(requiredOf(schema));
  const declared = new Map(Object.entries(propertiesOf(schema)));
  const fields = [...new Set([...declared.keys(), ...required])].map((name) => {
    const key = /^[\p{L}_$][\p{L}\p{N}_$]*$/u.test(name) ? name : JSON.stringify(name);
    return `${key}${required.has(name) ? "" : "?"}: ${write(declared.get(name) ?? schema.additionalProperties, scope)}`;
  });
  for (const [pattern, field] of Object.entries(
    isObject(schema.patternProperties) ? schema.patternProperties : {},
  )) {
    fields.push(`[key: /${pattern}/]: ${write(field, scope)}`);
  }
  const others = schema.additionalProperties ? write(schema.additionalProperties, scope) : "any";
  if (others !== "any")
    fields.push(`[key: ${write(schema.propertyNames ?? { type: "string" }, scope)}]: ${others}`);
  const open = schema.additionalProperties ?? schema.properties === undefined;
  return fields.length === 0 && open ? "object" : `{${fields.join(", ")}}`;
}

function writeList(schema: JsonSchema, scope: Scope): string {
  const item = phraseOf(schema.items, scope);
  const text = item.options.join("|") + comment(item.notes);
  const simple = item.options.length === 1 && !text.endsWith("*/") && !text.includes(" & ");
  const list = simple ? `${text}[]` : `(${text})[]`;
  if (schema.prefixItems === undefined) return list;
  const fixed = listOf(schema.prefixItems).map((part) => write(part, scope));
  return `[${(schema.items ? [...fixed, `...${list}`] : fixed).join(", ")}]`;
}

const CONSTRAINTS: Readonly<Record<string, (value: Json) => string>> = {
  description: textOf,
  format: textOf,
  pattern: (value) => `matches ${value}`,
  minimum: (value) => `>=${value}`,
  exclusiveMinimum: (value) => `>${value}`,
  maximum: (value) => `<=${value}`,
  exclusiveMaximum: (value) => `<${value}`,
  multipleOf: (value) => `multiple of ${value}`,
  minLength: (value) => (value === 1 ? "not empty" : `>=${value} chars`),
  maxLength: (value) => `<=${value} chars`,
  minItems: (value) => (value === 1 ? "not empty" : `>=${value} items`),
  maxItems: (value) => `<=${value} items`,
  uniqueItems: (value) => (value ? "unique" : ""),
  default: (value) => `default ${JSON.stringify(value)}`,
};

function notesOf(schema: JsonSchema): string[] {
  // A tuple's brackets already show its length.
  const stated = schema.prefixItems ? without(schema, "minItems", "maxItems") : schema;
  return Object.entries(CONSTRAINTS)
    .map(([keyword, word]) => (stated[keyword] === undefined ? "" : word(stated[keyword])))
    .filter(Boolean);
}
