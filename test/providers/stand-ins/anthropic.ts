/**
 * Anthropic's Messages API. Sonnet 5.5 always thinks, takes no forced tool, and binds each thinking block to all that came
 * before it. Haiku 4.5 thinks within a budget, once at the start of a run of tool calls.
 */
import { hash } from "node:crypto";
import { demand, isCombined, KEY, nextId, type Protocol, partsOf, piecesOf, tokensShown } from "./rules.js";

const model = "claude-sonnet-5-5";
const OLDER = "claude-haiku-4-5";

/** Marks for the cache may move between requests. All else that came before a block is signed. */
function signatureAfter({ system, tools, messages, model: id }, count: number): string {
  const prefix = id === OLDER ? [] : [system, tools, messages.slice(0, count)];
  const text = JSON.stringify(prefix, (key, value) => (key === "cache_control" ? undefined : value));
  return `anthropic-${hash("sha256", text)}`;
}

function checkTool({ name, input_schema: schema }, at: number): void {
  const place = `tools.${at}.custom`;
  demand(/^[\w-]{1,64}$/.test(name), `${place}.name: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'`);
  demand(schema.type === "object", `${place}.input_schema.type: Input should be 'object'`);
  demand(
    !isCombined(schema),
    `${place}.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`,
  );
  demand(
    Object.keys(schema.properties ?? {}).every((key) => /^[\w.-]{1,64}$/.test(key)),
    `${place}.input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'`,
  );
  demand(
    partsOf(schema).every((part) => !Array.isArray(part.items)),
    `${place}.input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12`,
  );
}

function checkFormat(schema): void {
  const fault = (words) => `output_config.format.schema: ${words}`;
  for (const part of partsOf(schema)) {
    demand(
      ["type", "anyOf", "allOf", "enum", "const", "$ref"].some((keyword) => keyword in part),
      fault(
        "Empty schema ({}) that accepts any JSON value is not supported. Please specify a concrete type.",
      ),
    );
    const isClosed = part.type !== "object" || part.additionalProperties === false;
    demand(isClosed, fault("For 'object' type, 'additionalProperties' must be explicitly set to false"));
    demand(!(part.enum && Array.isArray(part.type)), fault("Enum value does not match declared type"));
    const beyond = ["minimum", "maximum", "maxLength", "maxItems", "oneOf"].find(
      (keyword) => keyword in part,
    );
    demand(!beyond, fault(`property '${beyond}' is not supported`));
  }
}

const idsIn = (message, type, key) =>
  (message?.content ?? []).filter((one) => one.type === type).map((one) => one[key]);

function checkMessages(body): void {
  const { messages } = body;
  demand(messages.at(-1).role === "user", "The conversation must end with a user message.");
  for (const [at, message] of messages.entries()) {
    const answered = idsIn(messages[at + 1], "tool_result", "tool_use_id");
    for (const [index, block] of message.content.entries()) {
      const place = `messages.${at}.content.${index}`;
      if (block.type === "text")
        demand(block.text.trim(), `${place}: text content blocks must contain non-whitespace text`);
      if (block.type === "tool_use") {
        demand(
          /^[\w-]+$/.test(block.id),
          `${place}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'`,
        );
        demand(
          answered.includes(block.id),
          `${place}: \`tool_use\` ids were found without \`tool_result\` blocks`,
        );
      }
      if (block.type === "tool_result") {
        const isAsked = idsIn(messages[at - 1], "tool_use", "id").includes(block.tool_use_id);
        demand(isAsked, `${place}: unexpected \`tool_use_id\` found in \`tool_result\` blocks`);
      }
      if (block.type !== "thinking") continue;
      const invalid = `${place}: Invalid \`signature\` in \`thinking\` block`;
      demand(block.signature.startsWith("anthropic-") && block.thinking === "", invalid);
      demand(
        block.signature === signatureAfter(body, at),
        `${invalid}. The block is bound to a different conversation.`,
      );
    }
  }
}

/** The first of the assistant's messages since the user last wrote. */
const openingOf = (messages) =>
  messages[
    messages.findLastIndex(({ role, content }) => role === "user" && content.at(-1).type === "text") + 1
  ];

function checkThinking({ model: id, thinking, max_tokens, messages, tool_choice, temperature }): void {
  const isForced = ["any", "tool"].includes(tool_choice?.type);
  if (id === model) {
    demand(
      !["enabled", "disabled"].includes(thinking?.type),
      `"thinking.type.${thinking?.type}" is not supported`,
    );
    demand(!isForced, 'tool_choice: type "tool" and "any" are not supported for this model.');
    demand(temperature === undefined, "`temperature` is deprecated for this model.");
  } else if (thinking?.type === "enabled") {
    demand(
      max_tokens > thinking.budget_tokens,
      "`max_tokens` must be greater than `thinking.budget_tokens`.",
    );
    demand(!isForced, "Thinking may not be enabled when tool_choice forces tool use.");
    demand(
      (openingOf(messages)?.content[0].type ?? "thinking") === "thinking",
      "When `thinking` is enabled, a final `assistant` message must start with a thinking block.",
    );
  }
}

export const anthropic: Protocol = {
  model,
  prefix: "anthropic",
  errorBody: ({ message }) => ({ type: "error", error: { type: "invalid_request_error", message } }),

  read({ path, headers, body }, contextTokens) {
    const { system = [], tools = [], messages } = body;
    demand(headers["x-api-key"] === KEY, "invalid x-api-key", 401);
    demand(path === "/v1/messages" && headers["anthropic-version"], "Not found", 404);
    demand([model, OLDER].includes(body.model), `model: ${body.model}`, 404);
    demand(
      JSON.stringify(body).split('"cache_control"').length <= 5,
      "A maximum of 4 blocks with cache_control",
    );
    tools.forEach(checkTool);
    const schema = body.output_config?.format?.schema;
    if (schema) checkFormat(schema);
    checkThinking(body);
    checkMessages(body);
    const shown = {
      system: system.map(({ text }) => text).join(""),
      texts: messages.flatMap(({ role, content }) =>
        role === "user" ? content.map((one) => one.text ?? one.content) : [],
      ),
      tools: tools.map(({ name, input_schema }) => ({ name, input: input_schema })),
      schema,
    };
    demand(
      tokensShown(shown) <= contextTokens,
      `prompt is too long: ${tokensShown(shown)} tokens > ${contextTokens} maximum`,
    );
    return shown;
  },

  write({ text, calls = [] }, { body }, shown) {
    const thinks = body.model === model || (body.thinking?.type === "enabled" && !openingOf(body.messages));
    const signature = signatureAfter(body, body.messages.length);
    // The client asks for some replies through a tool of its own.
    const viaTool = text && shown.tools.some(({ name }) => name === "json");
    const made = viaTool ? [{ name: "json", input: JSON.parse(text) }] : calls;
    const blocks = [
      thinks && [
        { type: "thinking", thinking: "" },
        { type: "signature_delta", signature },
      ],
      text &&
        !viaTool && [
          { type: "text", text: "" },
          ...piecesOf(text).map((piece) => ({ type: "text_delta", text: piece })),
        ],
      ...made.map(({ name, input }) => [
        { type: "tool_use", id: `toolu_${nextId()}`, name, input: {} },
        ...piecesOf(JSON.stringify(input)).map((partial_json) => ({
          type: "input_json_delta",
          partial_json,
        })),
      ]),
    ].filter(Boolean);
    const usage = { input_tokens: tokensShown(shown) };
    const stop_reason = made.length > 0 ? "tool_use" : "end_turn";
    return {
      events: [
        { type: "message_start", message: { id: `msg_${nextId()}`, model: body.model, usage } },
        { type: "ping" },
        ...blocks.flatMap(([content_block, ...deltas], index) => [
          { type: "content_block_start", index, content_block },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ]),
        { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 20 } },
        { type: "message_stop" },
      ],
    };
  },
};
