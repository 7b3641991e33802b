import { onTestFinished } from "vitest";
import { userMessage } from "../../src/core/model.js";
import { createModelGateway } from "../../src/models/gateway.js";
import { startModelServer } from "../support/model-server.js";

export const lookup = {
  name: "lookup",
  description: "Finds an order.",
  input: { type: "object", properties: { id: { type: "number" } } },
};

export function request(changes = {}) {
  const messages = [userMessage("Hi")];
  return { model: "m", system: "Be brief.", messages, tools: [], maxOutputTokens: 8192, ...changes };
}

export function refusal(message, status = 400, fields = {}) {
  return { status, body: { error: { message, ...fields } } };
}

/** A gateway whose model "m" is served on loopback by `handler`, through the real client. */
export async function serve(handler, settings = {}, env = {}) {
  const server = await startModelServer(typeof handler === "function" ? handler : () => handler);
  onTestFinished(server.close);
  const gateway = createModelGateway({ m: { model: "local", baseURL: server.baseURL, ...settings } }, env);
  const shown = [];
  const defaults = { signal: new AbortController().signal, onText: (delta) => shown.push(delta) };
  const call = (changes = {}, options = {}) => gateway.call(request(changes), { ...defaults, ...options });
  return { ...server, call, shown };
}
