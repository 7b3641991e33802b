import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { textOf } from "./stand-in.mjs";

/** What a chat template adds to each message, about. */
const FRAME = 3;

const sum = (list, part) => list.reduce((total, one) => total + part(one), 0);

function tokensOf(message) {
  const calls = sum(message.tool_calls ?? [], ({ function: call }) =>
    countTokens(call.name + call.arguments),
  );
  return FRAME + countTokens(textOf(message)) + calls;
}

/** The tokens of one exchange, by what they were spent on. */
export function count({ messages, tools = [], response_format: format }, reply) {
  const isSystem = ({ role }) => role === "system" || role === "developer";
  return {
    instructions: sum(messages.filter(isSystem), tokensOf),
    schemas:
      sum(tools, ({ function: { name, description, parameters } }) =>
        countTokens(JSON.stringify({ name, description, parameters })),
      ) + countTokens(JSON.stringify(format?.json_schema?.schema) ?? ""),
    messages: sum(
      messages.filter((message) => !isSystem(message)),
      tokensOf,
    ),
    output: tokensOf(reply),
  };
}
