/** The routes that speak other people's protocols. An SDK is loaded by the first request that needs it. */
import { z } from "@hono/zod-openapi";
import { READERS } from "../auth/auth.js";
import { type Route, route } from "../http/route.js";
import { chatRoutes } from "./chat.js";
import { RpcMessage, rpcRefusal } from "./json-rpc.js";

const rpc = {
  method: "post",
  roles: ["requester"],
  body: RpcMessage,
  streams: true,
  reply: z.unknown().describe("A JSON-RPC response, or server-sent events that each hold one."),
} as const;

const card = { method: "get", roles: READERS, reply: z.unknown() } as const;

export const frontRoutes: readonly Route[] = [
  ...chatRoutes,
  route({
    ...rpc,
    path: "/mcp",
    name: "mcp",
    refuseBody: rpcRefusal(400),
    summary: "MCP over Streamable HTTP: each runnable that can be started is a tool.",
    handle: async (call) => (await import("./mcp.js")).serveMcp(call),
  }),
  route({
    method: "get",
    path: "/mcp",
    name: "mcpStream",
    summary: "Answer 405, which is how MCP says that there is no standing stream.",
    roles: ["requester"],
    reply: z.unknown(),
    handle: async (call) => (await import("./mcp.js")).serveMcp(call),
  }),
  route({
    method: "delete",
    path: "/mcp",
    name: "mcpEndSession",
    summary: "Answer 405, which is how MCP says that there is no session to end.",
    roles: ["requester"],
    reply: z.unknown(),
    handle: async (call) => (await import("./mcp.js")).serveMcp(call),
  }),
  route({
    ...rpc,
    path: "/a2a/{id}",
    name: "a2a",
    refuseBody: rpcRefusal(200),
    summary: "A2A 1.0 over JSON-RPC, to the runnable of this name.",
    handle: async (call) => (await import("./a2a.js")).serveA2a(call),
  }),
  route({
    ...card,
    path: "/a2a/{id}/.well-known/agent-card.json",
    name: "getAgentCard",
    summary: "Give the A2A agent card of the runnable of this name.",
    handle: async (call) => (await import("./a2a-card.js")).publishedCard(call, call.id),
  }),
  route({
    ...card,
    path: "/.well-known/agent-card.json",
    name: "getFirstAgentCard",
    summary: "Give the A2A agent card of the first runnable that this key can start.",
    handle: async (call) => (await import("./a2a-card.js")).publishedCard(call),
  }),
];
