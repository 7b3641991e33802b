/** Four services that speak Chat Completions, each with rules of its own. */
import { chunk } from "../../support/model-server.js";
import { checkMeaning, WAIVER } from "./gemini.js";
import {
  demand,
  KEY,
  nextId,
  type Protocol,
  partsOf,
  piecesOf,
  Refusal,
  type Shown,
  tokensOf,
  tokensShown,
  vectorOf,
} from "./rules.js";

const textOf = (content) =>
  typeof content === "string" ? content : content.map(({ text }) => text).join("");

function readChat({ path, body }, model: string): Shown {
  const { messages, tools = [] } = body;
  demand(path === "/v1/chat/completions", "404 page not found", 404);
  demand(body.model === model, `The model "${body.model}" does not exist.`, 404, "model_not_found");
  let unanswered = [];
  for (const { role, tool_calls = [], tool_call_id } of [...messages, { role: "end" }]) {
    if (role === "tool") {
      demand(
        unanswered.includes(tool_call_id),
        "A message with role 'tool' must answer a preceding 'tool_calls'.",
      );
      unanswered = unanswered.filter((id) => id !== tool_call_id);
      continue;
    }
    demand(
      unanswered.length === 0,
      "An assistant message with 'tool_calls' must be followed by tool messages.",
    );
    unanswered = tool_calls.map(({ id }) => id);
  }
  for (const tool of tools)
    demand(/^[\w-]{1,64}$/.test(tool.function.name), "Invalid 'tools.function.name'.");
  return {
    system: textOf(messages.find(({ role }) => role === "system")?.content ?? ""),
    texts: messages.flatMap(({ role, content }) =>
      role === "user" || role === "tool" ? textOf(content) : [],
    ),
    tools: tools.map(({ function: { name, parameters } }) => ({ name, input: parameters })),
    schema: body.response_format?.json_schema?.schema,
  };
}

function checkHosted({ headers, body }, shown: Shown, contextTokens: number, tooLong: string): void {
  demand(headers.authorization === `Bearer ${KEY}`, "Authentication Fails, your api key is invalid", 401);
  demand(tokensShown(shown) <= contextTokens, tooLong);
  demand(
    body.response_format?.type !== "json_object" || /json/i.test(JSON.stringify(body.messages)),
    "'messages' must contain the word 'json' in some form, to use 'response_format' of type 'json_object'.",
  );
}

/** `thoughtOf` gives the first delta, from the calls' ids. */
function writer(
  idOf: (name: string, at: number) => string,
  thoughtOf: (ids: string[]) => object,
  fields = {},
): Protocol["write"] {
  return ({ text, calls = [] }, { body }, shown) => {
    const ids = calls.map(({ name }, at) => idOf(name, at));
    const called = calls.flatMap(({ name, input }, index) => [
      { index, id: ids[index], type: "function", function: { name, arguments: "" } },
      ...piecesOf(JSON.stringify(input)).map((piece) => ({ index, function: { arguments: piece } })),
    ]);
    const chunks = [
      chunk({ role: "assistant", ...thoughtOf(ids) }),
      ...piecesOf(text).map((content) => chunk({ content })),
      ...called.map((piece) => chunk({ tool_calls: [piece] })),
      chunk({}, calls.length > 0 ? "tool_calls" : "stop"),
      {
        choices: [],
        usage: {
          prompt_tokens: tokensShown(shown),
          completion_tokens: 20,
          total_tokens: tokensShown(shown) + 20,
        },
      },
    ];
    return { events: [...chunks.map((one) => ({ model: body.model, ...fields, ...one })), "[DONE]"] };
  };
}

const errorBody: Protocol["errorBody"] = ({ message, code = "invalid_request_error" }) => ({
  error: { message, type: "invalid_request_error", param: null, code },
});
const callId = () => `call_${nextId()}`;

export const deepseek: Protocol = {
  model: "deepseek-v4-flash",
  prefix: "deepseek",
  errorBody,
  read(request, contextTokens) {
    const { messages, tools, response_format } = request.body;
    const shown = readChat(request, deepseek.model);
    checkHosted(
      request,
      shown,
      contextTokens,
      `This model's maximum context length is ${contextTokens} tokens.`,
    );
    demand(response_format?.type !== "json_schema", "This response_format type is unavailable now");
    demand(
      !tools ||
        messages.every((one) => one.role !== "assistant" || typeof one.reasoning_content === "string"),
      "The `reasoning_content` in the thinking mode must be passed back to the API.",
    );
    for (const { name, input } of shown.tools) {
      const isValid = input.type === "object" && partsOf(input).every((part) => !Array.isArray(part.items));
      demand(isValid, `Invalid schema for function '${name}'`);
    }
    return shown;
  },
  write: writer(callId, () => ({ reasoning_content: "Let me see." })),
};

export const qwen: Protocol = {
  model: "qwen3-max",
  prefix: "qwen",
  errorBody,
  read(request, contextTokens) {
    const { messages, max_tokens } = request.body;
    const shown = readChat(request, qwen.model);
    checkHosted(request, shown, contextTokens, `Range of input length should be [1, ${contextTokens}]`);
    demand(max_tokens <= 65536, "Range of max_tokens should be [1, 65536]");
    demand(
      messages.findLastIndex(({ role }) => role === "system") < 1,
      "The system message must be the first.",
    );
    for (const call of messages.flatMap(({ tool_calls = [] }) => tool_calls))
      demand(
        call.function.arguments.startsWith("{"),
        'The "function.arguments" parameter must be in JSON format.',
      );
    return shown;
  },
  write: writer(callId, () => ({})),
};

/** Gemini behind OpenRouter, which passes that provider's refusals on inside its own. */
export const openrouter: Protocol = {
  model: "google/gemini-3-flash-preview",
  prefix: "openai-compatible",
  errorBody({ message, status, code }) {
    if (code !== "upstream") return { error: { message, code: status } };
    const raw = JSON.stringify({ error: { code: status, message, status: "INVALID_ARGUMENT" } });
    return {
      error: { message: "Provider returned error", code: status, metadata: { raw, provider_name: "Google" } },
    };
  },
  read(request, contextTokens) {
    const { messages } = request.body;
    const shown = readChat(request, openrouter.model);
    checkHosted(
      request,
      shown,
      contextTokens,
      `This endpoint's maximum context length is ${contextTokens} tokens.`,
    );
    try {
      for (const [at, { input }] of shown.tools.entries())
        checkMeaning(input, `tools[0].function_declarations[${at}].parameters`);
      if (shown.schema) checkMeaning(shown.schema, "generation_config.response_schema");
      for (const { tool_calls, reasoning_details = [] } of messages.slice(
        messages.findLastIndex(({ role }) => role === "user"),
      )) {
        const { data } = reasoning_details.find(({ id }) => id === tool_calls?.[0].id) ?? {};
        demand(!tool_calls || data, "Function call is missing a thought_signature in functionCall parts.");
        demand(
          !tool_calls || data === WAIVER || data.startsWith("openrouter-"),
          "Corrupted thought signature.",
        );
      }
    } catch (error) {
      throw new Refusal(error.message, 400, "upstream");
    }
    return shown;
  },
  write: writer(
    (name) => `tool_${name}_${nextId()}`,
    ([id]) => ({
      reasoning: "Let me see.",
      reasoning_details: [
        { type: "reasoning.text", text: "Let me see.", format: "google-gemini-v1", index: 0 },
        {
          type: "reasoning.encrypted",
          data: `openrouter-${nextId()}`,
          id,
          format: "google-gemini-v1",
          index: 0,
        },
      ],
    }),
  ),
};

/** Ollama refuses no prompt for its length. It drops the oldest messages, and then cuts the last. */
export const ollama: Protocol = {
  model: "qwen3",
  prefix: "ollama",
  errorBody: ({ message }) => ({ error: { message, type: "api_error", param: null, code: null } }),
  read(request, contextTokens) {
    const shown = readChat(request, ollama.model);
    demand(
      shown.tools.every(({ input }) =>
        Object.values(input.properties ?? {}).every((one) => typeof one === "object"),
      ),
      "json: cannot unmarshal bool into Go struct field ToolFunctionParameters.tools.function.parameters.properties",
    );
    const { texts } = shown;
    while (tokensShown(shown) > contextTokens && texts.length > 1) texts.shift();
    const room = contextTokens - tokensOf(shown.system, ...shown.tools);
    if (tokensShown(shown) > contextTokens) texts[0] = texts[0].slice(-room * 4);
    return shown;
  },
  // Ids of this form are Kimi's, and other providers refuse them.
  write: writer(
    (name, at) => `functions.${name}:${at}`,
    () => ({ reasoning: "Let me see." }),
    { system_fingerprint: "fp_ollama" },
  ),
  embed: ({ body }) => ({ data: body.input.map((text) => ({ embedding: vectorOf(text) })) }),
};
