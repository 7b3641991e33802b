/** The Gemini API, for a Gemini 3 model, which signs its calls. */
import { demand, KEY, nextId, type Protocol, partsOf, piecesOf, tokensShown, vectorOf } from "./rules.js";

const model = "gemini-3-flash-preview";
export const WAIVER = "skip_thought_signature_validator";

const FIELDS =
  `type format title description nullable enum maxItems minItems properties required minProperties
  maxProperties minLength maxLength pattern example anyOf propertyOrdering default items minimum maximum`.split(
    /\s+/,
  );

/** What is refused however the schema was translated, so also through OpenRouter. */
export function checkMeaning(schema, place: string): void {
  for (const part of partsOf(schema)) {
    const hasItems = typeof part.items === "object" && !Array.isArray(part.items);
    demand(part.type !== "array" || hasItems, `${place}.items: missing field.`);
    demand(
      part.enum?.every((one) => typeof one === "string") ?? true,
      `${place}.enum: Invalid value (TYPE_STRING)`,
    );
    demand(!part.enum?.includes(""), `${place}.enum: cannot be empty`);
    const unlisted = part.required?.some((name) => !(name in (part.properties ?? {})));
    demand(!unlisted, `${place}.required: property is not defined`);
  }
}

/** Gemini's own form of schema, a part of OpenAPI's. */
function checkSchema(schema, place: string): void {
  checkMeaning(schema, place);
  for (const part of partsOf(schema)) {
    const unknown = Object.keys(part).find((field) => !FIELDS.includes(field));
    demand(
      !unknown,
      `Invalid JSON payload received. Unknown name "${unknown}" at '${place}': Cannot find field.`,
    );
    demand(typeof part.type === "string" || part.anyOf, `${place}.type: must be specified`);
    const isFilled = part.type !== "object" || Object.keys(part.properties ?? {}).length > 0;
    demand(isFilled, `${place}.properties: should be non-empty for OBJECT type`);
    const isKnown = part.type !== "string" || [undefined, "enum", "date-time"].includes(part.format);
    demand(isKnown, `${place}.format: only 'enum' and 'date-time' are supported for STRING type`);
  }
}

function checkContents(contents): void {
  const having = (content, key) => (content?.parts ?? []).filter((part) => part[key]);
  const turnStart = contents.findLastIndex(
    (content) => content.role === "user" && having(content, "text").length > 0,
  );
  for (const [at, content] of contents.entries()) {
    demand(content.parts.length > 0, `contents[${at}].parts: contents.parts must not be empty.`);
    for (const { thoughtSignature = WAIVER } of content.parts)
      demand(
        thoughtSignature === WAIVER || thoughtSignature.startsWith("gemini-"),
        "Corrupted thought signature.",
      );
    const calls = having(content, "functionCall");
    if (calls.length === 0) continue;
    demand(
      contents[at - 1]?.role === "user",
      "A function call turn must come immediately after a user turn or a function response turn.",
    );
    demand(
      having(contents[at + 1], "functionResponse").length === calls.length,
      "The number of function response parts must equal the number of function call parts.",
    );
    demand(
      at < turnStart || calls[0].thoughtSignature,
      "Function call is missing a thought_signature in functionCall parts.",
    );
  }
}

const checkKey = (headers) =>
  demand(headers["x-goog-api-key"] === KEY, "API key not valid. Please pass a valid API key.");

export const gemini: Protocol = {
  model,
  prefix: "google",
  errorBody: ({ message, status }) => ({ error: { code: status, message, status: "INVALID_ARGUMENT" } }),

  read({ path, headers, body }, contextTokens) {
    const { contents, generationConfig: config, systemInstruction } = body;
    checkKey(headers);
    demand(path.startsWith(`/v1/models/${model}:`), "The model is not found for API version v1beta.", 404);
    const declarations = body.tools?.[0].functionDeclarations ?? [];
    for (const [at, { name, parameters, parametersJsonSchema }] of declarations.entries()) {
      const place = `GenerateContentRequest.tools[0].function_declarations[${at}]`;
      demand(/^[A-Za-z_][\w.:-]{0,63}$/.test(name), `${place}.name: Invalid function name.`);
      demand(
        !(parameters && parametersJsonSchema),
        `${place}: only one of parameters and parameters_json_schema`,
      );
      if (parameters) checkSchema(parameters, `${place}.parameters`);
    }
    if (config.responseSchema) checkSchema(config.responseSchema, "generation_config.response_schema");
    checkContents(contents);
    const shown = {
      system: systemInstruction?.parts[0].text ?? "",
      texts: contents.flatMap(({ role, parts }) =>
        role === "user" ? parts.map((part) => part.text ?? part.functionResponse.response.content) : [],
      ),
      tools: declarations.map((one) => ({
        name: one.name,
        input: one.parameters ?? one.parametersJsonSchema,
      })),
      schema: config.responseSchema ?? config.responseJsonSchema,
    };
    demand(
      tokensShown(shown) <= contextTokens,
      "The input token count exceeds the maximum number of tokens allowed.",
    );
    return shown;
  },

  write({ text, calls = [] }, _, shown) {
    const thoughtSignature = `gemini-${nextId()}`;
    const chunk = (parts, finishReason?) => ({
      candidates: [{ content: { role: "model", parts }, finishReason }],
    });
    const called = calls.map(({ name, input }, at) => ({
      functionCall: { name, args: input },
      ...(at === 0 && { thoughtSignature }),
    }));
    const usageMetadata = { promptTokenCount: tokensShown(shown), candidatesTokenCount: 20 };
    return {
      events: [
        ...piecesOf(text).map((piece) => chunk([{ text: piece }])),
        { ...chunk(calls.length > 0 ? called : [{ text: "", thoughtSignature }], "STOP"), usageMetadata },
      ],
    };
  },

  embed({ headers, body }) {
    checkKey(headers);
    const embeddingOf = ({ content }) => ({ values: vectorOf(content.parts[0].text) });
    return body.requests ? { embeddings: body.requests.map(embeddingOf) } : { embedding: embeddingOf(body) };
  },
};
