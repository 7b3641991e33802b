/** What an agent says of itself when it registers. None of it is trusted. */
import { z } from "zod";
import { digest } from "../core/digest.js";
import { ConvokeError } from "../core/errors.js";
import { canonical, isObject, type JsonSchema } from "../core/json.js";
import { BUILTIN_TOOLS, type ToolSpec } from "../core/spec.js";
import * as is from "../define/options.js";
import { DEFAULT_DEADLINE_MS } from "../define/remote.js";
import { followRef, mapSchema, without } from "../schemas/keywords.js";
import { jsonSchemaOf } from "../schemas/schema.js";
import { AnySchema } from "./protocol.js";

const MAX_CONTRACT_BYTES = 64 * 1024;
const MAX_SCHEMA_PARTS = 1000;

const line = (length: number): z.ZodString =>
  z
    .string()
    .max(length)
    .regex(/^\P{Cc}*$/u, "expected one line");
const Label = line(200).min(1);

export const ReplicaId = z.string().regex(/^[\w.-]{1,64}$/, "expected up to 64 letters, digits, _, . and -");

export const Contract = z.strictObject({
  name: z
    .string()
    .refine(is.name.test, `expected ${is.name.expects}`)
    .refine(
      (name) => !(name in Object.prototype || BUILTIN_TOOLS.some((one) => one === name)),
      "is reserved",
    ),
  description: line(500).min(1),
  version: Label.optional(),
  tags: z.array(Label).max(32).readonly().optional(),
  declines: line(500).optional().describe("The work that it must hand back."),
  examples: z
    .array(z.string().max(1000))
    .max(500)
    .readonly()
    .optional()
    .describe("A router learns from them."),
  input: AnySchema.optional(),
  output: AnySchema.optional(),
  effect: z.enum(["read", "idempotent", "once"]).default("once"),
  approval: z
    .literal(true, "an agent may ask for approval of every task, but cannot waive it")
    .optional()
    .describe("Asks for approval of every task. An agent cannot waive one."),
  scopes: z.array(Label).max(32).readonly().optional().describe("What a requester must hold."),
  timeout_ms: z.int().min(1).max(600_000).default(60_000),
  deadline_ms: z
    .int()
    .min(1)
    .max(30 * DEFAULT_DEADLINE_MS)
    .default(DEFAULT_DEADLINE_MS),
  retries: z.int().min(0).max(10).default(2),
  tools: z.array(Label).max(200).readonly().optional().describe("Only listed, as are the next two."),
  model: Label.optional(),
  context_tokens: z.int().min(1).optional(),
});

export const Registration = z.strictObject({
  replica: ReplicaId.describe("New each time the worker's process starts."),
  url: z.string().max(2000).describe("Where the hub sends messages."),
  secret: z.string().regex(is.SECRET, "expected whsec_ and 24 to 64 bytes in base64").describe("Signs them."),
  heartbeat_ms: z.int().min(100).max(300_000).default(10_000).describe("After three are missed, it is dead."),
  contract: Contract,
});

export type Contract = z.output<typeof Contract>;
export type Registration = z.output<typeof Registration>;

/** What the registry keeps of a contract. */
export interface Entry extends Pick<Contract, "tools" | "model" | "context_tokens"> {
  readonly spec: ToolSpec;
  readonly examples: readonly string[];
}

export function entryOf(contract: Contract): Entry {
  if (Buffer.byteLength(JSON.stringify(contract)) > MAX_CONTRACT_BYTES) {
    throw new ConvokeError("too-large", "The contract is over the limit of 64 KB.");
  }
  const { name, description, version, tags, declines, effect, retries } = contract;
  const spec: ToolSpec = {
    kind: "tool",
    name,
    description,
    version,
    tags,
    declines,
    effect,
    retries,
    input: contract.input && tamed(contract.input, 'The contract\'s "input"'),
    output: contract.output && tamed(contract.output, 'The contract\'s "output"'),
    scopes: [...new Set(contract.scopes)].sort(),
    writes: effect !== "read",
    waits: true,
    approval: contract.approval && {},
    functions: [],
    fallbacks: [],
    timeoutMs: contract.timeout_ms,
    remote: { deadlineMs: contract.deadline_ms, registered: true },
  };
  const { examples = [], tools, model, context_tokens } = contract;
  return { spec, examples, tools, model, context_tokens };
}

/** What decides whether a call is allowed. A run never calls a replica whose terms are not those it pinned. */
export function termsOf({ effect, approval, scopes }: ToolSpec): string {
  return digest(canonical([effect, Boolean(approval), scopes]));
}

export function shapeOf({ input = {}, output = {} }: ToolSpec): string {
  return digest(canonical([input, output]));
}

const LOCAL_REF = /^#\/(\$defs|definitions)\/[^/%]+$/;

/** Drops patterns and uniqueness, which could stall the hub's one thread for every tenant. The worker checks those. */
function tamed(given: JsonSchema, where: string): JsonSchema {
  const refuse = (problem: string): ConvokeError => new ConvokeError("bad-input", `${where} ${problem}`);
  const schema = mapSchema(given, (part) => {
    const keywords = Object.keys(part);
    const barred = keywords.find((key) => /^(patternProperties$|\$(?!(ref|defs|schema|comment)$))/.test(key));
    if (barred) throw refuse(`uses "${barred}", which a registered schema may not.`);
    return without(part, "pattern", "uniqueItems", ...(part.format === "url" ? ["format"] : []));
  });
  let parts = 0;
  const count = (part: JsonSchema): JsonSchema => {
    if (++parts > MAX_SCHEMA_PARTS) {
      throw refuse(`is recursive, or has over ${MAX_SCHEMA_PARTS} parts once its references are followed.`);
    }
    if (part.$ref === undefined) return part;
    const target = LOCAL_REF.test(String(part.$ref)) ? followRef(String(part.$ref), schema) : undefined;
    if (!isObject(target)) throw refuse(`has a "$ref" to something other than one of its own "$defs".`);
    return mapSchema(target, count);
  };
  mapSchema(schema, count);
  try {
    return jsonSchemaOf(schema, "input", where);
  } catch (error) {
    throw error instanceof ConvokeError ? new ConvokeError("bad-input", error.message) : error;
  }
}
