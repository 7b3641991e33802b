/** Tool calls that a model has written as text. They are recognised only so that they can be refused. */
import { isObject, type JsonSchema } from "../../core/json.js";

/** The marks of chat templates: Hermes and Qwen, Llama, Mistral, DeepSeek, Anthropic's XML and Gemma. */
const MARKS =
  /<\/?tool_calls?>|<function[=_]|<\|python_tag\|>|\[TOOL_CALLS\]|<[|｜](?:tool|DSML)|<invoke name=|```tool_(?:code|call)/;
const NAMED =
  /["']?\b(?:name|tool|tool_name|function|action)["']?[ \t]{0,4}:\s{0,8}["'](?:functions\.)?([\w-]{1,64})["']/g;
const ARGUMENTS = /["'](?:arguments|args|parameters|params|input|action_input)["'][ \t]{0,4}:/;
/** `name({"a": 1})`, `name(a=1)`, `name()` or `{"name": {`. */
const APPLIED = /\b([\w-]{1,64})\((?:\)|\s{0,8}(?:\{|["']|\w{1,64} ?[=:]))|\{\s{0,8}"([\w-]{1,64})" ?: ?\{/g;
const APPLIED_AT_START = new RegExp(`^[ \\t[]{0,8}(?:${APPLIED.source})`, "gm");

export interface Callable {
  readonly name: string;
  readonly writes?: boolean;
}

/** Whether the text holds a call of one of these tools. An answer in JSON may have fields that look like one. */
export function holdsCall(text: string, tools: readonly Callable[], output?: JsonSchema): boolean {
  if (tools.length === 0) return false;
  if (MARKS.test(text)) return true;
  const calls = (some: readonly Callable[], pattern: RegExp, within = text): boolean =>
    [...within.matchAll(pattern)].some(([, one, other]) => some.some(({ name }) => name === (one ?? other)));
  const fields = isObject(output?.properties) ? JSON.stringify(output) : "";
  const isWholeJson = /^\s*(```\w*\s*)?[{[]/.test(text) && output === undefined;
  if ((isWholeJson || ARGUMENTS.test(text)) && !ARGUMENTS.test(fields) && calls(tools, NAMED)) return true;
  if (fields !== "") return false;
  // An answer about code may show `fetch("…")` in a sentence or an example. One that shows a write seems to have made it.
  const words = text
    .split("```")
    .filter((_, at) => at % 2 === 0)
    .join("\n");
  return (
    calls(
      tools.filter(({ writes }) => writes),
      APPLIED,
    ) || calls(tools, APPLIED_AT_START, words.trim() === "" ? text : words)
  );
}

/** Enough to tell the start of a call from any other bracket. */
const LOOK_AHEAD = 24;
const OPENING = /^(?:\{\s*["']|<\/?(?:tool|function|invoke|[|｜])|\[TOOL|\[\s*\{)/;

/** Passes streamed text on until what may be a call begins. The rest then waits until the reply has been read. */
export function untilCall(onText: (delta: string) => void): { push(delta: string): void; end(): void } {
  let held = "";
  let stopped = false;
  const release = (): void => {
    let safe = held.length;
    for (const { index } of held.matchAll(/[{<[]/g)) {
      stopped = OPENING.test(held.slice(index, index + LOOK_AHEAD));
      if (!stopped && index + LOOK_AHEAD <= held.length) continue;
      safe = index;
      break;
    }
    if (safe > 0) onText(held.slice(0, safe));
    held = held.slice(safe);
  };
  return {
    push(delta) {
      held += delta;
      if (!stopped) release();
    },
    end() {
      if (held !== "") onText(held);
    },
  };
}
