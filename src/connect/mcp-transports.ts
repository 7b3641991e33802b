/** The MCP SDK's two transports, held to Convoke's rules for outside JSON and outbound HTTP. */
import { Readable } from "node:stream";
import {
  INTERNAL_ERROR,
  isJSONRPCRequest,
  ReadBuffer,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { exactResponse } from "../core/exact-response.js";
import { MAX_JSON_BYTES } from "../core/json.js";
import { quoteLongNumbers } from "../core/outside-json.js";
import { type Fetch, outboundFetch } from "../http/outbound.js";
import { retryAfterOf } from "../http/retry-after.js";
import type { McpServerConfig } from "./mcp.js";

/** What a transport learns that the SDK's errors leave out. */
export interface Listener {
  onStderr(text: string): void;
  onRetryAfter(ms: number | undefined): void;
}

export function transportFor(config: McpServerConfig, listener: Listener): Transport {
  const { command = "", args = [], env, cwd, url, headers } = config;
  if (url) {
    const send: Fetch = async (target, init) => {
      const response = await outboundFetch(target, init);
      if (!response.ok && init?.method === "POST") listener.onRetryAfter(retryAfterOf(response.headers));
      return exactResponse(response);
    };
    return new HttpTransport(new URL(url), { requestInit: { headers }, fetch: send });
  }
  const child = new StdioClientTransport({ command, args: [...args], env, cwd, stderr: "pipe" });
  if (child.stderr instanceof Readable) child.stderr.setEncoding("utf8").on("data", listener.onStderr);
  // The SDK has no option for how lines are parsed. A subclass would lose its way of probing a server's version.
  return Object.assign(child, { _readBuffer: new ExactReadBuffer() });
}

/** Left to itself, the SDK waits for a reply on a stream that has ended until the call's time is up. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || !message.method.startsWith("tools/"))
      return super.send(message, options);
    // The client ignores this if the request has had its reply.
    const onRequestStreamEnd = (): void => {
      const error = {
        code: INTERNAL_ERROR,
        message: "The reply was cut off, or was over the limit of 10 MB.",
      };
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** Hands the SDK whole lines, with their long numbers already in quotes. */
class ExactReadBuffer extends ReadBuffer {
  #unfinished: Buffer[] = [];
  #size = 0;

  override append(chunk: Buffer): void {
    const end = chunk.lastIndexOf("\n") + 1;
    if (end > 0) {
      const lines = Buffer.concat([...this.#unfinished.splice(0), chunk.subarray(0, end)]).toString();
      this.#size = 0;
      super.append(Buffer.from(lines.split("\n").map(quoteLongNumbers).join("\n")));
    }
    this.#size += chunk.length - end;
    if (this.#size > MAX_JSON_BYTES) throw new Error("The reply is over the limit of 10 MB.");
    this.#unfinished.push(chunk.subarray(end));
  }
}
