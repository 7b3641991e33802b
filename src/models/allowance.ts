/** What a model's `options` allow it to be billed for, beyond the prompt and the output cap that Convoke sends. */
import { isList, isObject, type Json, type JsonObject } from "../core/json.js";
import type { Allowance } from "../core/model.js";
import type { Target } from "./target.js";

/** Options that take the place of the output cap, in the spellings of the clients and of compatible servers. */
const CAPS = /^(max_?(completion_?|output_?|new_?)?tokens|n_predict|num_predict)$/i;
/** Anthropic's client adds its budget to the cap, and Qwen's cap leaves thinking out. Others count it inside the cap. */
const THINKING = /^(budget_?tokens|thinking_?budget)$/i;
const REPLIES = /^(n|best_of)$/;
/** What Anthropic's client asks for where thinking is enabled with no budget. */
const LEAST_THINKING = 1024;
/** Qwen's models before 3.5 think only when they are asked to, unless their name says that they always do. */
const THINKS_ON_REQUEST = /^qwen(-|2|3-)(?!.*thinking)/i;

/** The most that any of these models may be billed for. */
export function allowanceOf(targets: readonly Target[]): Allowance {
  const each = targets.map(allowanceOfOne);
  const most = (part: keyof Allowance): number => Math.max(...each.map((one) => one[part]));
  return { input: most("input"), cap: most("cap"), times: most("times"), thinking: most("thinking") };
}

function allowanceOfOne(target: Target): Allowance {
  const options = optionsOf(target);
  const largest = (names: RegExp, least = 0): number =>
    Math.ceil(Math.max(least, ...valuesAt(options, names).filter((value) => typeof value === "number")));
  const thinks = valuesAt(options, /^thinking$/).some((one) => isObject(one) && one.type === "enabled");
  const addsThinking = target.dialect === undefined || !["google", "deepseek"].includes(target.dialect);
  return {
    // Some options, such as OpenAI's `instructions`, become part of the prompt.
    input: target.settings.options ? Buffer.byteLength(JSON.stringify(options)) : 0,
    cap: largest(CAPS),
    times: largest(REPLIES, 1) * (thinksWithoutLimit(target) ? 2 : 1),
    thinking: addsThinking ? largest(THINKING, thinks ? LEAST_THINKING : 0) : 0,
  };
}

/** Qwen thinks for up to 81,920 tokens unless it is given a budget, so it is sent one as large as its output cap. */
export function thinksWithoutLimit(target: Target): boolean {
  if (target.dialect !== "alibaba") return false;
  const options = optionsOf(target);
  const [enabled = !THINKS_ON_REQUEST.test(target.id)] = valuesAt(options, /^enableThinking$/);
  return enabled === true && valuesAt(options, THINKING).length === 0;
}

/** Whether its options choose another model or a dearer service, to which its listed price does not apply. */
export function leavesPriceList(target: Target): boolean {
  const options = optionsOf(target);
  const isOtherThan = (names: RegExp, usual: readonly Json[]): boolean =>
    valuesAt(options, names).some((value) => !usual.includes(value));
  return (
    isOtherThan(/^(service_?tier|speed)$/i, ["auto", "default", "standard", "flex", null]) ||
    isOtherThan(/^inference_?geo$/i, ["global"]) ||
    isOtherThan(/^(models?|fallbacks)$/, [target.id])
  );
}

/** Anthropic bills input that it writes to its cache at a multiple of the usual price, by how long it is kept. */
export function cacheWriteFactorOf(target: Target): number {
  if (target.dialect !== "anthropic") return 1;
  if (cachesForAnHour(target)) return 2;
  const isMarked = valuesAt(optionsOf(target), /^cacheControl$/).length > 0;
  return isMarked || target.settings.promptCache !== false ? 1.25 : 1;
}

export function cachesForAnHour(target: Target): boolean {
  return valuesAt(optionsOf(target), /^ttl$/).includes("1h") && target.dialect === "anthropic";
}

function optionsOf({ settings }: Target): JsonObject {
  return settings.options ?? {};
}

/** At any depth, since a model object's options are filed under its provider's name. */
function valuesAt(value: Json | undefined, names: RegExp): Json[] {
  if (isList(value)) return value.flatMap((item) => valuesAt(item, names));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([name, inner]) => [
    ...(names.test(name) && inner !== undefined ? [inner] : []),
    ...valuesAt(inner, names),
  ]);
}
