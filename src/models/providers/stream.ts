import type {
  LanguageModelV3CallOptions,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
} from "@ai-sdk/provider";
import { exactResponse } from "../../core/exact-response.js";
import { type Fetch, outboundFetch } from "../../http/outbound.js";
import type { LanguageClient } from "../model-object.js";
import type { Target } from "../target.js";

/** Carries a whole reply out of a client's `doStream`, which would take it for an empty stream. */
class PlainReply extends Error {
  constructor(readonly body: string) {
    super("The server answered a stream request with one JSON body.");
  }
}

export const sendForStream: Fetch = async (url, init) => {
  const response = exactResponse(await outboundFetch(url, init));
  if (!response.ok || response.headers.get("content-type")?.includes("event-stream")) return response;
  const body = await response.text();
  if (/^\s*\{/.test(body)) throw new PlainReply(body);
  if (/^\s*</.test(body))
    throw new Error('The reply is a web page. Check "baseURL": it usually ends in /v1.');
  return new Response(body, { headers: response.headers });
};

/** The parts of one reply, whether or not the server streamed it. `model` must send through `sendForStream`. */
export async function* openStream(
  model: LanguageClient,
  target: Target,
  options: LanguageModelV3CallOptions,
): AsyncGenerator<LanguageModelV3StreamPart> {
  try {
    yield* (await model.doStream(options)).stream;
  } catch (error) {
    if (!(error instanceof PlainReply)) throw error;
    // The provider's own parser reads the body that already came, so nothing is asked or paid twice.
    const reader = await target.connect(async () => new Response(error.body));
    yield* asStream(await reader.doGenerate(options));
  }
}

function* asStream(result: LanguageModelV3GenerateResult): Generator<LanguageModelV3StreamPart> {
  const { content, response, finishReason, usage } = result;
  yield { type: "raw", rawValue: response?.body };
  yield { type: "response-metadata", modelId: response?.modelId };
  for (const [index, part] of content.entries()) {
    if (part.type === "text" || part.type === "reasoning") {
      const { text: delta, providerMetadata } = part;
      yield { type: `${part.type}-delta`, id: String(index), delta, providerMetadata };
    } else yield part;
  }
  // A body that parsed was not cut short, so it needs no finish reason to prove that.
  yield { type: "finish", usage, finishReason: { ...finishReason, raw: finishReason.raw ?? "stop" } };
}
