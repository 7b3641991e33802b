/** Tool calls that a model has written as text. They are recognised only so that they can be refused. */
import { isObject, type JsonSchema } from "../core/json.js";

/** The marks of chat templates: Hermes and Qwen, Llama, Mistral, DeepSeek, Anthropic's XML and Gemma. */
const MARKS =
  /<\/?tool_calls?>|<function[=_]|<\|python_tag\|>|\[TOOL_CALLS\]|<[|｜](?:tool|DSML)|<invoke name=|```tool_(?:code|call)/;
const NAMED =
  /["']?\b(?:name|tool|tool_name|function|action)["']?[ \t]{0,4}:\s{0,8}["'](?:functions\.)?([\w-]{1,64})["']/g;
const ARGUMENTS = /["'](?:arguments|args|parameters|params|input|action_input)["'][ \t]{0,4}:/;
/** A line that begins `name({"a": 1})`, `name(a=1)`, `name()` or `{"name": {`. In mid-sentence, a name is only mentioned. */
const APPLIED =
  /^[ \t[]{0,8}(?:([\w-]{1,64})\((?:\)|\s{0,8}(?:\{|["']|\w{1,64} ?[=:]))|\{\s{0,8}"([\w-]{1,64})" ?: ?\{)/gm;

/** Whether the text holds a call of one of these tools. An answer in JSON may have fields that look like one. */
export function holdsCall(text: string, tools: readonly string[], output?: JsonSchema): boolean {
  if (tools.length === 0) return false;
  if (MARKS.test(text)) return true;
  const fields = isObject(output?.properties) ? JSON.stringify(output) : "";
  const names = (pattern: RegExp, within = text): string[] =>
    Array.from(within.matchAll(pattern), ([, one, other]) => one ?? other ?? "");
  // Code between words is an example for the reader. Code with no words around it is meant to be run.
  const words = text
    .split("```")
    .filter((_, at) => at % 2 === 0)
    .join("\n");
  const isWholeJson = /^\s*(```\w*\s*)?[{[]/.test(text) && output === undefined;
  const named = (isWholeJson || ARGUMENTS.test(text)) && !ARGUMENTS.test(fields) ? names(NAMED) : [];
  const applied = fields === "" ? names(APPLIED, words.trim() === "" ? text : words) : [];
  return [...named, ...applied].some((name) => tools.includes(name));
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
