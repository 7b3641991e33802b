import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { isObject, type JsonSchema, toJson } from "../../core/json.js";
import type { Fetch } from "../../http/outbound.js";
import type { LanguageClient } from "../model-object.js";
import type { Connection } from "./index.js";
import { hasFreeForm } from "./schemas.js";

/** Declares records and untyped inputs with `parametersJsonSchema`, since the client's `parameters` cannot say them. */
export async function connectGemini(model: string, connection: Connection): Promise<LanguageClient> {
  const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
  const clientFor = (options: LanguageModelV3CallOptions) =>
    createGoogleGenerativeAI({ ...connection, fetch: declaring(freeFormInputs(options), connection.fetch) })(
      model,
    );
  return {
    doStream: (options) => clientFor(options).doStream(options),
    doGenerate: (options) => clientFor(options).doGenerate(options),
  };
}

function freeFormInputs({ tools = [] }: LanguageModelV3CallOptions): Map<string, JsonSchema> {
  const inputs = new Map<string, JsonSchema>();
  for (const tool of tools) {
    const input = tool.type === "function" ? toJson(tool.inputSchema, "A tool's input schema") : undefined;
    if (isObject(input) && takesArguments(input) && hasFreeForm(input)) inputs.set(tool.name, input);
  }
  return inputs;
}

function takesArguments({ properties, additionalProperties }: JsonSchema): boolean {
  return Boolean(additionalProperties) || (isObject(properties) && Object.keys(properties).length > 0);
}

function declaring(inputs: ReadonlyMap<string, JsonSchema>, send: Fetch): Fetch {
  if (inputs.size === 0) return send;
  return (url, init) => {
    const body: { tools: { functionDeclarations?: { name: string }[] }[] } = JSON.parse(String(init?.body));
    for (const declaration of body.tools.flatMap((tool) => tool.functionDeclarations ?? [])) {
      const parametersJsonSchema = inputs.get(declaration.name);
      if (parametersJsonSchema) Object.assign(declaration, { parameters: undefined, parametersJsonSchema });
    }
    return send(url, { ...init, body: JSON.stringify(body) });
  };
}
