/**
 * Strict local stand-ins for the providers. Each refuses what its provider is documented or reported to refuse, and is
 * reached through the real client. The model behind each is a script.
 */
import { onTestFinished } from "vitest";
import { startModelServer } from "../../support/model-server.js";
import { anthropic } from "./anthropic.js";
import { deepseek, ollama, openrouter, qwen } from "./chat.js";
import { gemini } from "./gemini.js";
import { openai } from "./openai.js";
import { KEY, Refusal, type Shown, type Step } from "./rules.js";

const PROTOCOLS = { openai, anthropic, gemini, deepseek, qwen, openrouter, ollama };
export const PROVIDERS = Object.keys(PROTOCOLS);

/** "down" answers with a 503. */
export type Script = (shown: Shown) => Step | "down";

export async function standIn(provider: string, script: Script, { contextTokens = 100_000 } = {}) {
  const protocol = PROTOCOLS[provider];
  const refusals: string[] = [];
  const shown: Shown[] = [];
  const server = await startModelServer((request) => {
    try {
      if (/embed/i.test(request.path) && protocol.embed)
        return { status: 200, body: protocol.embed(request) };
      const seen = protocol.read(request, contextTokens);
      shown.push(seen);
      const step = script(seen);
      if (step === "down") return { status: 503, body: protocol.errorBody(new Refusal("Overloaded", 503)) };
      return protocol.write(step, request, seen);
    } catch (error) {
      refusals.push(error.message);
      if (!(error instanceof Refusal)) throw error;
      return { status: error.status, body: protocol.errorBody(error) };
    }
  });
  onTestFinished(server.close);
  const connection = { baseURL: server.baseURL, apiKey: KEY };
  const settings = { ...connection, model: `${protocol.prefix}/${protocol.model}` };
  return { id: protocol.model, connection, settings, requests: server.requests, shown, refusals };
}
