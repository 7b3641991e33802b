import type { ModelRequest } from "../../core/model.js";
import { STRUCTURED, type Structured } from "../config.js";
import { isFiltered } from "../failures.js";
import type { Target } from "../target.js";
import type { Complaint } from "./complaint.js";
import { canConstrain, fitSchema } from "./schemas.js";
import { wireName } from "./tool-names.js";

/** What a model's server has been found not to accept. */
interface Limits {
  readonly strictest: Structured;
  readonly largestCap: number;
  readonly noTemperature?: boolean;
  readonly noReasoning?: boolean;
  readonly noTools?: boolean;
  /** The cap goes by the name `max_completion_tokens`. */
  readonly renamedCap?: boolean;
}

/** The settings of one request: the model's known limits, plus any that only this request needs. */
export interface Terms extends Limits {
  readonly format: Structured;
  readonly cap: number;
  /** The tools whose input schemas were refused. They are offered with plain fields, and described in words. */
  readonly flatTools: readonly string[];
  readonly noSignatures?: boolean;
}

const ABOUT_FORMAT =
  /response.?(format|mime)|schema|json.?(object|mode)|grammar|structured.output|guided|tool_choice|output.(config|format)/i;
/** Any word of a schema but the names of the settings themselves. */
const ABOUT_THIS_SCHEMA =
  /(?<!json_)schema|propert(y|ies)|keyword|reference|\$ref|pattern|enum|conver(t|sion)|compil|too (complex|large|many)|features|pars(e|ing) grammar|tool_choice/i;
const ABOUT_TOOL_SCHEMA =
  /input_schema|schema for function|(tools|function_declarations)\b[\w.[\]]{0,40}\.parameters/i;
const BAD_SIGNATURE =
  /invalid .?signature|(corrupted|invalid) thought.signature|signature is not valid|invalid_encrypted_content/i;
/** How llama.cpp fails, after a 200, when it could not compile the schema and the model wrote prose. */
const GRAMMAR_DROPPED = /^Failed to parse input at pos/;
const UNWANTED = /unsupported|not (supported|permitted|allowed)|unknown|unrecognized|extra/i;
const STATED_CAP = /(?:at most|\[1, ?|<=|less than or equal to|limited to|\d > )[ `]*(\d+)/;
const SMALLEST_CAP = 256;
const SCHEMAS_REMEMBERED = 200;

export function createQuirks(target: Target) {
  let limits: Limits = { strictest: target.settings.structured ?? "schema", largestCap: Infinity };
  /** The strictest format that has worked. From then on, a refusal of it is about one schema, whatever its words. */
  let proven: Structured = "prompt";
  let hasTakenTools = false;
  const formatBySchema = new Map<string, Structured>();
  const flatByTools = new Map<string, readonly string[]>();

  /** The ways of asking for this schema that could work, strictest first. */
  function formatsOf({ schema }: ModelRequest, strictest: Structured): Structured[] {
    if (!schema) return ["prompt"];
    const works: Record<Structured, () => boolean> = {
      schema: () => canConstrain(fitSchema(schema, "reply", target), target),
      // JSON mode yields an object, whatever the prompt asks for. Only Gemini's yields any value.
      json: () => schema.type === "object" || target.dialect === "google",
      prompt: () => true,
    };
    return STRUCTURED.slice(STRUCTURED.indexOf(strictest)).filter((format) => works[format]());
  }

  function easeFormat(request: ModelRequest, terms: Terms, { said, message }: Complaint): Terms | undefined {
    const [, format] = formatsOf(request, terms.format);
    if (format && GRAMMAR_DROPPED.test(message)) return { ...terms, format };
    if (!format || !ABOUT_FORMAT.test(said)) return undefined;
    // One unsupported schema must not turn off constrained output for all the others.
    const isAwkward =
      looserOf(proven, terms.format) === terms.format ||
      request.schema?.type !== "object" ||
      ABOUT_THIS_SCHEMA.test(message) ||
      isEased(request, terms);
    return { ...terms, format, strictest: isAwkward ? terms.strictest : format };
  }

  /** Whether the format is looser than the model's limits alone would make it. */
  function isEased(request: ModelRequest, terms: Terms): boolean {
    return terms.format !== formatsOf(request, terms.strictest)[0];
  }

  return {
    termsFor(request: ModelRequest): Terms {
      const known = formatBySchema.size > 0 ? formatBySchema.get(JSON.stringify(request.schema)) : undefined;
      const flatTools = (flatByTools.size > 0 && flatByTools.get(JSON.stringify(request.tools))) || [];
      const [format = "prompt"] = formatsOf(request, looserOf(known ?? "schema", limits.strictest));
      return { ...limits, format, flatTools, cap: Math.min(request.maxOutputTokens, limits.largestCap) };
    },
    /** Weaker terms that avoid the complaint, if it is about a setting. Each step drops something, so retries end. */
    ease(request: ModelRequest, terms: Terms, complaint: Complaint): Terms | undefined {
      const { status, said, unsendable, isInvalid } = complaint;
      const wasRefused = status === undefined ? unsendable || isInvalid : ![401, 403, 429].includes(status);
      if (isFiltered(complaint) || (!wasRefused && !GRAMMAR_DROPPED.test(said))) return undefined;
      return (
        easeCap(terms, said) ??
        easeToolSchemas(request, terms, said) ??
        easeFields(request, terms, said) ??
        easeFormat(request, terms, complaint)
      );
    },
    /** Remembers the terms after a success, which alone proves that a complaint was understood. */
    accepted(request: ModelRequest, terms: Terms): void {
      if (looserOf(proven, terms.format) === proven) proven = terms.format;
      hasTakenTools ||= request.tools.length > 0 && !terms.noTools;
      // Calls overlap, so what this one learned is added to what others did meanwhile.
      limits = {
        strictest: looserOf(limits.strictest, terms.strictest),
        largestCap: Math.min(limits.largestCap, terms.largestCap),
        noTemperature: limits.noTemperature || terms.noTemperature,
        noReasoning: limits.noReasoning || terms.noReasoning,
        noTools: !hasTakenTools && (limits.noTools || terms.noTools),
        renamedCap: limits.renamedCap || terms.renamedCap,
      };
      if (isEased(request, terms)) remember(formatBySchema, request.schema, terms.format);
      if (terms.flatTools.length > 0) remember(flatByTools, request.tools, terms.flatTools);
    },
  };
}

function remember<Value>(known: Map<string, Value>, about: unknown, value: Value): void {
  if (known.size >= SCHEMAS_REMEMBERED) known.clear();
  known.set(JSON.stringify(about), value);
}

function looserOf(a: Structured, b: Structured): Structured {
  return STRUCTURED.indexOf(a) > STRUCTURED.indexOf(b) ? a : b;
}

/** Servers name the tool, give its place in the list, or say neither. Gemini's list is within the first of its `tools`. */
function easeToolSchemas({ tools }: ModelRequest, terms: Terms, said: string): Terms | undefined {
  if (!ABOUT_TOOL_SCHEMA.test(said)) return undefined;
  const [, name] = /function '([\w-]+)'/.exec(said) ?? [];
  const [, place] = /function_declarations\[(\d+)/.exec(said) ?? /tools[.[](\d+)/.exec(said) ?? [];
  const blamed = tools.filter((tool, at) =>
    name ? wireName(tool.name) === name : !place || at === Number(place),
  );
  const added = blamed.map((tool) => tool.name).filter((one) => !terms.flatTools.includes(one));
  return added.length > 0 ? { ...terms, flatTools: [...terms.flatTools, ...added] } : undefined;
}

function easeFields(request: ModelRequest, terms: Terms, said: string): Terms | undefined {
  // A complaint about a schema may name a field called "temperature".
  const isAboutTemperature = /temperature/i.test(said) && !ABOUT_FORMAT.test(said);
  if (!terms.noTemperature && request.temperature !== undefined && isAboutTemperature) {
    return { ...terms, noTemperature: true };
  }
  if (!terms.noSignatures && BAD_SIGNATURE.test(said)) return { ...terms, noSignatures: true };
  if (!terms.renamedCap && /use .?max_completion_tokens/i.test(said)) return { ...terms, renamedCap: true };
  if (!terms.noReasoning && /reasoning_content/.test(said) && UNWANTED.test(said)) {
    return { ...terms, noReasoning: true };
  }
  const canDoWithout = request.tools.length > 0 && request.tools.every(({ optional }) => optional);
  const isAboutTools = /tool/i.test(said) && !ABOUT_TOOL_SCHEMA.test(said);
  return !terms.noTools && canDoWithout && isAboutTools ? { ...terms, noTools: true } : undefined;
}

function easeCap(terms: Terms, said: string): Terms | undefined {
  const window = Number(/maximum context length is (\d+)/.exec(said)?.[1]);
  if (window) {
    // vLLM and others refuse a cap that does not fit beside the prompt, though the reply would.
    // Where they count the prompt only until it overflows ("at least"), the room has to be searched for.
    const [, atLeast, prompt] =
      /(at least )?(\d{1,12}) (?:in the messages|input tokens|of text input)/.exec(said) ?? [];
    const cap = atLeast ? Math.floor(Math.min(terms.cap, window) / 2) : window - Number(prompt);
    return cap >= SMALLEST_CAP && cap < terms.cap ? { ...terms, cap } : undefined;
  }
  const stated = /max_?(completion_|output_?)?tokens/i.test(said) ? Number(STATED_CAP.exec(said)?.[1]) : 0;
  return stated >= SMALLEST_CAP && stated < terms.cap
    ? { ...terms, cap: stated, largestCap: stated }
    : undefined;
}
