import type { Ajv2020, ErrorObject, Options, ValidateFunction } from "ajv/dist/2020.js";
import { loadAjv, loadAjvFormats } from "#lazy";
import { remembered } from "../core/collections/maps.js";
import { messageOf, suggest } from "../core/errors.js";
import { copy, isObject, type Json, type JsonSchema, preview } from "../core/json.js";
import { isLongNumber } from "../core/outside-json.js";
import { describeSchema } from "./describe.js";
import { closest, faultsOf, type Issue, mismatch, tooManyDigits, within } from "./issues.js";
import { keysOfPointer, listOf, mapSchema, propertiesOf, typeNameOf, valueAt, without } from "./keywords.js";

/** JSON Schema asks for Unicode mode, but everyday patterns such as `^\#W\d+$` are errors in it. */
function regExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

function createAjv(options?: Options): Ajv2020 {
  const library = loadAjv();
  const addFormats = loadAjvFormats();
  const ajv = new library.Ajv2020({
    strict: false,
    logger: false,
    allErrors: true,
    verbose: true,
    ownProperties: true,
    // Without this, 19.99 is no multiple of 0.01.
    multipleOfPrecision: 6,
    code: { regExp: Object.assign(regExp, { code: "regExp" }) },
    ...options,
  });
  // The plugin's own test refuses any address with a letter outside ASCII.
  return addFormats(ajv).addFormat("uri", (text) => URL.canParse(text));
}

const ROOT = "convoke:/root";
const compiled = new WeakMap<JsonSchema, { ajv: Ajv2020; parts: WeakMap<JsonSchema, ValidateFunction> }>();

/** Each root has an Ajv of its own, so equal `$id`s never clash and a dropped schema frees its code. */
function compile(schema: JsonSchema, root: JsonSchema): ValidateFunction {
  const { ajv, parts } = remembered(compiled, root, () => ({
    ajv: createAjv({ useDefaults: true, meta: false, validateSchema: false }).addSchema(root, ROOT),
    parts: new WeakMap(),
  }));
  return remembered(parts, schema, () => ajv.compile(schema === root ? root : standAlone(schema, root, ajv)));
}

/** A part of the root, made to compile by itself. The root has already claimed its `$id`s. */
function standAlone(schema: JsonSchema, root: JsonSchema, { opts }: Ajv2020): JsonSchema {
  const base = typeof root.$id === "string" ? root.$id : ROOT;
  return mapSchema(schema, (part) => ({
    ...without(part, "$id", "$anchor"),
    ...(typeof part.$ref === "string" && { $ref: opts.uriResolver.resolve(base, part.$ref) }),
  }));
}

let metaChecker: Ajv2020 | undefined;

/** Why this is not a usable JSON Schema, if it is not. */
export function flawOf(schema: JsonSchema): string | undefined {
  metaChecker ??= createAjv();
  const { keywords } = metaChecker.RULES;
  const keys = Object.keys(schema).filter((key) => !key.startsWith("x-"));
  if (keys.length > 0 && !keys.some((key) => Object.hasOwn(keywords, key))) {
    return `it has no JSON Schema keyword, so it would allow anything. Fields go in { type: "object", properties: { ${keys[0]}: … } }`;
  }
  if (!metaChecker.validateSchema(schema)) {
    return faultsOf(metaChecker.errors?.slice(0, 1).map((error) => issueOf(error, schema, {})) ?? []).join();
  }
  try {
    compile(schema, schema);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Checks a copy of the value, which comes back with defaults filled in. `$ref`s are read against `root`. */
export function checkJson(
  original: Json,
  schema: JsonSchema,
  root = schema,
): { readonly value: Json; readonly issues: readonly Issue[] } {
  const value = copy(original);
  const check = compile(schema, root);
  if (check(value)) return { value, issues: [] };
  const errors = (check.errors ?? []).filter((error) => error.keyword !== "if" && !error.propertyName);
  // The errors point into the value, and would keep it alive for as long as the schema.
  check.errors = null;
  // Ajv lists the errors of every branch of a union, then the union's own. Only the outermost is kept.
  const unions = new Map(errors.filter(isUnion).map((error) => [error.instancePath, error]));
  const issues = errors.flatMap((error) => {
    const union = outermostUnion(error.instancePath, unions);
    if (!union) return [issueOf(error, value, root)];
    return union === error ? unionIssues(error, value, root) : [];
  });
  return { value, issues };
}

function isUnion(error: ErrorObject): boolean {
  return error.keyword === "anyOf" || error.keyword === "oneOf";
}

function outermostUnion(pointer: string, unions: ReadonlyMap<string, ErrorObject>): ErrorObject | undefined {
  const keys = pointer.split("/");
  return keys.map((_, index) => unions.get(keys.slice(0, index + 1).join("/"))).find(Boolean);
}

/** The part of the value that an error is about, and the part of the schema that refused it. */
function contextOf(error: ErrorObject, value: Json): { at: string[]; data: Json; schema: JsonSchema } {
  const at = keysOfPointer(error.instancePath);
  return {
    at,
    data: valueAt(value, at) ?? null,
    schema: isObject(error.parentSchema) ? error.parentSchema : {},
  };
}

function unionIssues(error: ErrorObject, value: Json, root: JsonSchema): Issue[] {
  const { at, data, schema } = contextOf(error, value);
  const branches = listOf(schema[error.keyword]).filter((branch) => isObject(branch));
  const issues = closest(branches.map((branch) => checkJson(data, branch, root).issues));
  // No issues where the value fits two branches of a `oneOf`.
  return issues.length > 0 ? within(at, issues) : [issueOf(error, value, root)];
}

function issueOf(error: ErrorObject, value: Json, root: JsonSchema): Issue {
  const { at, data, schema } = contextOf(error, value);
  const got = (): string => preview(JSON.stringify(data), 60);
  switch (error.keyword) {
    case "type":
      if (typeof data === "string" && isLongNumber(data) && /number|integer/.test(String(schema.type)))
        return tooManyDigits(data, at);
      return mismatch(listOf(schema.type).join(" or "), typeNameOf(data), at);
    case "const":
    case "enum": {
      const choices = error.keyword === "enum" ? listOf(schema.enum) : [schema.const ?? null];
      const expected = preview(describeSchema({ enum: choices }), 300);
      return { ...mismatch(expected, got(), at), tag: choices.length === 1 };
    }
    case "required":
      return missingField(error.params.missingProperty, schema, root, at);
    case "additionalProperties":
    case "unevaluatedProperties":
      return unknownField(error.params.additionalProperty ?? error.params.unevaluatedProperty, schema, at);
    case "propertyNames":
      return { at: [...at, error.params.propertyName], text: "not an allowed name for a field" };
    case "false schema":
      return { at, text: "not allowed" };
    default:
      return { at, text: `${error.message}, got ${got()}` };
  }
}

export function missingField(
  name: string,
  schema: JsonSchema,
  root: JsonSchema,
  at: readonly string[] = [],
): Issue {
  const field = valueAt(schema, ["properties", name]);
  const expected = isObject(field) ? `, expected ${preview(describeSchema(field, root))}` : "";
  return { at: [...at, name], text: `missing${expected}` };
}

export function unknownField(name: string, schema: JsonSchema, at: readonly string[] = []): Issue {
  return { at: [...at, name], text: `unknown field.${suggest(name, Object.keys(propertiesOf(schema)))}` };
}
