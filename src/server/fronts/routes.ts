/** The routes that speak other people's protocols. An SDK is loaded by the first request that needs it. */

import { z } from "@hono/zod-openapi";
import { READERS } from "../auth/auth.js";
import type { Refusal } from "../http/errors.js";
import { type Call, type Route, route } from "../http/route.js";
import { chatRoutes } from "./chat.js";

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;

/** Its SDK checks the rest. A batch is refused, since it would pass the rate limit as one request. */
const RpcMessage = z.looseObject({}, "expected one JSON-RPC message").describe("One JSON-RPC 2.0 message.");

/** The id is null, since none could be read. MCP sends such an error with a 400, and A2A with a 200. */
function rpcRefusal(status: 200 | 400): (refusal: Refusal) => Response {
  return ({ code, message }) => {
    const error = { code: code === "malformed" ? PARSE_ERROR : INVALID_REQUEST, message };
    return Response.json({ jsonrpc: "2.0", id: null, error }, { status });
  };
}

const rpc = {
  roles: ["requester"],
  body: RpcMessage,
  streams: true,
  reply: z.unknown().describe("A JSON-RPC response, or server-sent events that each hold one."),
} as const;

const serveMcp = async (call: Call): Promise<Response> => (await import("./mcp.js")).serveMcp(call);
const sessionless = { roles: ["requester"], reply: z.unknown(), handle: serveMcp } as const;
const card = { roles: READERS, reply: z.unknown() } as const;

export const frontRoutes: readonly Route[] = [
  ...chatRoutes,
  route.post("/mcp", {
    ...rpc,
    name: "mcp",
    refuseBody: rpcRefusal(400),
    summary: "MCP over Streamable HTTP: each runnable that can be started is a tool.",
    handle: serveMcp,
  }),
  route.get("/mcp", {
    name: "mcpStream",
    summary: "Answer 405, which is how MCP says that there is no standing stream.",
    ...sessionless,
  }),
  route.delete("/mcp", {
    name: "mcpEndSession",
    summary: "Answer 405, which is how MCP says that there is no session to end.",
    ...sessionless,
  }),
  route.post("/a2a/{id}", {
    ...rpc,
    name: "a2a",
    refuseBody: rpcRefusal(200),
    summary: "A2A 1.0 over JSON-RPC, to the runnable of this name.",
    handle: async (call) => (await import("./a2a.js")).serveA2a(call),
  }),
  route.get("/a2a/{id}/.well-known/agent-card.json", {
    ...card,
    name: "getAgentCard",
    summary: "Give the A2A agent card of the runnable of this name.",
    handle: async (call) => (await import("./a2a-card.js")).publishedCard(call, call.id),
  }),
  route.get("/.well-known/agent-card.json", {
    ...card,
    name: "getFirstAgentCard",
    summary: "Give the A2A agent card of the first runnable that this key can start.",
    handle: async (call) => (await import("./a2a-card.js")).publishedCard(call),
  }),
];
