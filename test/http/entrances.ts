/** Everything in Convoke that makes an HTTP request, each with a peer that can answer it. */
import { json } from "node:stream/consumers";
import { agent, httpTool, mcpTools, outboundFetch, remote, tool } from "convoke";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { onTestFinished, vi } from "vitest";
import { createEmbedder } from "../../src/models/embeddings.js";
import { tokenReader } from "../../src/server/auth/oidc.js";
import { askHub } from "../../src/worker/hub-client.js";
import { SECRET } from "../remote/support.js";
import { runOnce } from "../support/apps.js";
import { startServer } from "../support/server.js";

export interface Entrance {
  /** The peer's JSON reply to a request. Undefined is a 202. */
  answer(body, context: { path: string; url: string }): unknown;
  /** Calls the peer at `url`, and gives "hello" if all went well. */
  call(url: string, heard: Promise<unknown>): Promise<unknown>;
  readonly limitMb?: number;
  readonly httpsOnly?: boolean;
}

const outputOf = async (runnable, config = {}) => (await runOnce(runnable, {}, config)).outcome.output;
const ping = tool({ name: "ping", effect: "read", run: () => "hello" });
const reading = { name: "far", effect: "read", retries: 0 } as const;
const keys = await generateKeyPair("ES256");
const jwks = { keys: [await exportJWK(keys.publicKey)] };

async function userOfToken(issuer, more = {}) {
  const claims = { iss: issuer, aud: "convoke", exp: 4e9, sub: "hello", tenant: "acme" };
  const token = await new SignJWT(claims).setProtectedHeader({ alg: "ES256" }).sign(keys.privateKey);
  return (await tokenReader({ issuer, audience: "convoke", ...more })(token)).user;
}

/** The least that an MCP server must say. `onCall` gives the fields of its reply to a call. */
export function mcpReply({ id, method }, onCall, tools = [{ name: "hi", inputSchema: { type: "object" } }]) {
  const serverInfo = { name: "peer", version: "1" };
  const replies = {
    initialize: () => ({
      result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo },
    }),
    "tools/list": () => ({ result: { tools } }),
    "tools/call": onCall,
  };
  const unknown = { error: { code: -32601, message: "Method not found" } };
  return id === undefined ? undefined : { jsonrpc: "2.0", id, ...(replies[method]?.() ?? unknown) };
}

export function a2aCard(url) {
  const supportedInterfaces = [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
  return { name: "far", supportedInterfaces, capabilities: {} };
}

export const a2aReply = ({ id }, part) => ({
  jsonrpc: "2.0",
  id,
  result: { message: { messageId: "m", role: "ROLE_AGENT", parts: [part] } },
});

export const bodyOf = (request) => json(request).catch(() => ({}));

export const ENTRANCES: Record<string, Entrance> = {
  "a model": {
    answer: () => ({ choices: [{ index: 0, message: { content: "hello" }, finish_reason: "stop" }] }),
    call: (baseURL) =>
      outputOf(agent({ name: "far", model: "m", retries: 0, timeout: "20m" }), {
        models: { m: { model: "m", baseURL } },
      }),
  },
  "an embedding model": {
    answer: () => ({ data: [{ embedding: [7] }] }),
    call: async (baseURL) => (await createEmbedder({ model: "m", baseURL })(["a"]))[0][0] === 7 && "hello",
    limitMb: 256,
  },
  "an HTTP tool": {
    answer: () => "hello",
    call: (url) => outputOf(httpTool({ ...reading, url: `${url}/` })),
  },
  "an MCP server": {
    answer: (body) => mcpReply(body, () => ({ result: { content: [{ type: "text", text: "hello" }] } })),
    call: async (url) => outputOf((await mcpTools({ far: { url } })).far_hi),
  },
  "a remote agent": {
    answer: ({ task_id }) => ({ task_id, status: "done", output: "hello" }),
    call: (url) => outputOf(remote({ ...reading, url, secret: SECRET })),
  },
  "an A2A agent": {
    answer: (body, { url }) => (body.method ? a2aReply(body, { text: "hello" }) : a2aCard(url)),
    call: (a2a) => outputOf(remote({ ...reading, a2a })),
  },
  "a webhook": {
    answer: () => ({}),
    async call(url, heard) {
      const { app } = await startServer({ runs: [ping], server: { webhooks: [{ url, secret: SECRET }] } });
      const { output } = await (await app.start(ping, {})).outcome();
      return heard.then(() => output);
    },
    httpsOnly: true,
  },
  "OIDC discovery": {
    answer: (_, { path, url }) => (path === "/keys" ? jwks : { issuer: url, jwks_uri: `${url}/keys` }),
    call: (url) => userOfToken(url),
    httpsOnly: true,
  },
  "a JWKS": {
    answer: () => jwks,
    call: (url) => userOfToken(url, { jwks: url }),
    httpsOnly: true,
  },
  "a worker's hub": {
    answer: () => "hello",
    call: (url) => askHub({ url, token: "t", body: {} }),
    limitMb: 40,
  },
  "a collector of spans": {
    answer: () => ({}),
    async call(url, heard) {
      vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", url);
      onTestFinished(() => void vi.unstubAllEnvs());
      const { app, outcome } = await runOnce(ping);
      await app.close();
      return heard.then(() => outcome.output);
    },
  },
  "a user's own request": {
    answer: () => "hello",
    call: async (url) => (await outboundFetch(url)).json(),
  },
};
