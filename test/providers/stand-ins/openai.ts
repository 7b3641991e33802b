/** OpenAI's Responses API, for a reasoning model and with nothing stored. */
import {
  demand,
  isCombined,
  KEY,
  nextId,
  type Protocol,
  partsOf,
  piecesOf,
  tokensShown,
  vectorOf,
} from "./rules.js";

const model = "gpt-5";

function checkSchema(schema, strict: boolean, what: string): void {
  const invalid = (fault) => `Invalid schema for ${what}: ${fault}`;
  demand(
    schema.type === "object" && !isCombined(schema) && !schema.enum && !schema.not,
    invalid(
      "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.",
    ),
  );
  demand(schema.properties, invalid("object schema missing properties."));
  for (const part of partsOf(schema)) {
    const hasItems = typeof part.items === "object" && !Array.isArray(part.items);
    demand(![part.type].flat().includes("array") || hasItems, invalid("array schema missing items."));
    if (!strict) continue;
    demand(!part.oneOf && !part.allOf, invalid("'oneOf' and 'allOf' are not permitted."));
    demand(part.type || part.anyOf || part.$ref || part.enum, invalid("schema must have a 'type' key."));
    if (part.type !== "object") continue;
    demand(part.additionalProperties === false, invalid("'additionalProperties' is required to be false."));
    const missing = Object.keys(part.properties).find((name) => !part.required?.includes(name));
    demand(!missing, invalid(`'required' must include every key in properties. Missing '${missing}'.`));
  }
}

function checkItems(input): void {
  const idsOf = (type) => input.filter((item) => item.type === type).map((item) => item.call_id);
  const [calls, outputs] = [idsOf("function_call"), idsOf("function_call_output")];
  for (const id of calls) {
    demand(id.length <= 64, "Invalid 'input.call_id': string too long. Expected a maximum length of 64.");
    demand(outputs.includes(id), `No tool output found for function call ${id}.`);
  }
  for (const id of outputs) demand(calls.includes(id), `No tool call found for function call output ${id}.`);
  for (const [at, item] of input.entries()) {
    const unstored = `Item with id '${item.id}' not found. Items are not persisted when \`store\` is set to false.`;
    demand(item.type !== "item_reference", unstored, 404);
    if (item.type !== "reasoning") continue;
    demand(item.encrypted_content, unstored, 404);
    const unread = `The encrypted content for item ${item.id} could not be verified.`;
    demand(item.encrypted_content.startsWith("openai-sealed-"), unread, 400, "invalid_encrypted_content");
    const next = input[at + 1];
    const isFollowed = next?.type === "function_call" || next?.role === "assistant";
    demand(
      isFollowed,
      `Item '${item.id}' of type 'reasoning' was provided without its required following item.`,
    );
  }
}

const checkKey = ({ authorization }) =>
  demand(authorization === `Bearer ${KEY}`, "Incorrect API key provided.", 401, "invalid_api_key");
const textOf = (content) =>
  typeof content === "string" ? content : content.map(({ text }) => text).join("");

export const openai: Protocol = {
  model,
  prefix: "openai",
  errorBody: ({ message, code = null }) => ({
    error: { message, type: "invalid_request_error", param: null, code },
  }),

  read({ path, headers, body }, contextTokens) {
    const { input, tools = [], text: { format } = { format: undefined } } = body;
    checkKey(headers);
    demand(path === "/v1/responses", `Invalid URL (POST ${path})`, 404);
    demand(body.model === model, `The model '${body.model}' does not exist.`, 404, "model_not_found");
    demand(
      !("temperature" in body),
      "Unsupported parameter: 'temperature' is not supported with this model.",
    );
    demand(body.max_output_tokens >= 16, "Invalid 'max_output_tokens': integer below minimum value.");
    for (const { name, parameters, strict = true } of tools) {
      demand(/^[\w-]{1,64}$/.test(name), "Invalid 'tools[0].name': string does not match pattern.");
      checkSchema(parameters, strict, `function '${name}'`);
    }
    if (format?.type === "json_schema")
      checkSchema(format.schema, format.strict, "response_format 'response'");
    demand(
      format?.type !== "json_object" || /json/i.test(JSON.stringify(input)),
      "Response input messages must contain the word 'json' in some form to use 'text.format' of type 'json_object'.",
    );
    checkItems(input);
    const shown = {
      system: textOf(input.find(({ role }) => role === "developer" || role === "system")?.content ?? ""),
      texts: input.flatMap(({ role, content, output }) =>
        role === "user" ? textOf(content) : (output ?? []),
      ),
      tools: tools.map(({ name, parameters }) => ({ name, input: parameters })),
      schema: format?.schema,
    };
    const tooLong = "Your input exceeds the context window of this model.";
    demand(tokensShown(shown) <= contextTokens, tooLong, 400, "context_length_exceeded");
    return shown;
  },

  write({ text, calls = [] }, _, shown) {
    const id = nextId();
    const item = (output_index, added, done, deltas = []) => [
      { type: "response.output_item.added", output_index, item: added },
      ...deltas,
      { type: "response.output_item.done", output_index, item: { ...added, ...done } },
    ];
    const deltas = piecesOf(text).map((delta) => ({
      type: "response.output_text.delta",
      item_id: `msg_${id}`,
      delta,
    }));
    const called = calls.flatMap(({ name, input }, at) =>
      item(
        2 + at,
        { type: "function_call", id: `fc_${id}${at}`, call_id: `call_${id}${at}`, name, arguments: "" },
        { arguments: JSON.stringify(input), status: "completed" },
      ),
    );
    const usage = { input_tokens: tokensShown(shown), output_tokens: 20 };
    return {
      events: [
        { type: "response.created", response: { id: `resp_${id}`, created_at: 1, model } },
        ...item(0, { type: "reasoning", id: `rs_${id}` }, { encrypted_content: `openai-sealed-${id}` }),
        ...(text ? item(1, { type: "message", id: `msg_${id}` }, {}, deltas) : []),
        ...called,
        { type: "response.completed", response: { usage } },
      ],
    };
  },

  embed({ headers, body }) {
    checkKey(headers);
    demand(body.model.startsWith("text-embedding-"), `The model '${body.model}' does not exist.`, 404);
    return { data: body.input.map((text) => ({ embedding: vectorOf(text) })), usage: { prompt_tokens: 3 } };
  },
};
