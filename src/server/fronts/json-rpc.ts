/** What MCP and A2A share: a body is one JSON-RPC 2.0 message, and one that is not gets that protocol's error. */
import { z } from "@hono/zod-openapi";
import type { Refusal } from "../http/errors.js";

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;

/** Its SDK checks the rest. A batch is refused, since it would pass the rate limit as one request. */
export const RpcMessage = z
  .looseObject({}, "expected one JSON-RPC message")
  .describe("One JSON-RPC 2.0 message.");

/** The id is null, since none could be read. MCP sends such an error with a 400, and A2A with a 200. */
export function rpcRefusal(status: 200 | 400): (refusal: Refusal) => Response {
  return ({ code, message }) => {
    const error = { code: code === "malformed" ? PARSE_ERROR : INVALID_REQUEST, message };
    return Response.json({ jsonrpc: "2.0", id: null, error }, { status });
  };
}
