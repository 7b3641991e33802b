import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  type ListToolsResult,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { isObject, type Json, type JsonObject } from "../core/json.js";
import { describeError, unavailable } from "../tools/failures.js";
import type { McpServerConfig } from "./mcp.js";
import { secretsIn } from "./secrets.js";

export type McpTool = ListToolsResult["tools"][number];

/** The engine's own timeout ends a call, through its signal. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const LAST_WORDS = 1000;
const GOODBYE_MS = 1000;

/** One server, connected while it is in use. */
export class McpConnection {
  #client?: Promise<Client>;
  /** Given up on, but left open until the calls under way have ended. */
  #retired: Promise<Client>[] = [];
  #calls = 0;
  /** The end of what the latest child wrote to standard error. */
  #lastWords = "";

  constructor(private readonly config: McpServerConfig) {}

  /** The SDK follows the list's pages to their end. */
  async list(): Promise<McpTool[]> {
    try {
      return (await (await this.#connected()).listTools()).tools;
    } catch (error) {
      throw new Error(this.#explain(error));
    } finally {
      await this.close();
    }
  }

  async call(
    name: string,
    input: JsonObject,
    signal: AbortSignal,
  ): Promise<{ isError: boolean; text: string; structured?: Json }> {
    const connecting = this.#connected();
    const client = await connecting.catch((error: unknown) => unavailable(this.#explain(error)));
    this.#calls++;
    try {
      const result = await client.callTool({ name, arguments: input }, { signal, timeout: NO_TIMEOUT_MS });
      const parts = result.content.map((part) => {
        if (part.type === "resource" && "text" in part.resource) return part.resource.text;
        return part.type === "text"
          ? part.text
          : `[${part.type === "resource_link" ? part.uri : `${part.type}, not shown`}]`;
      });
      const { isError = false, structuredContent } = result;
      const structured =
        structuredContent === undefined
          ? undefined
          : JSON.parse(this.#redact(JSON.stringify(structuredContent)));
      return { isError, text: this.#redact(parts.join("\n")), structured };
    } catch (error) {
      // Over HTTP a restarted server has forgotten the session, and nothing says so but a failure.
      if (this.config.url && !signal.aborted && this.#client === connecting) this.#retire();
      // A child that is still running has said what went wrong in its reply.
      const message = this.#client === connecting ? this.#redact(describeError(error)) : this.#explain(error);
      if (wasNotDelivered(error, client)) unavailable(message);
      throw new Error(message);
    } finally {
      if (--this.#calls === 0) void this.#closeRetired();
    }
  }

  close = async (): Promise<void> => {
    this.#retire();
    await this.#closeRetired();
  };

  #retire(): void {
    if (this.#client) this.#retired.push(this.#client);
    this.#client = undefined;
  }

  async #closeRetired(): Promise<void> {
    await Promise.allSettled(this.#retired.splice(0).map((client) => client.then(hangUp)));
  }

  #explain(error: unknown): string {
    const said = this.#redact(this.#lastWords).slice(-LAST_WORDS).trim();
    return this.#redact(describeError(error)) + (said && `. Its standard error ends:\n${said}`);
  }

  #redact(text: string): string {
    const { env = {}, headers = {} } = this.config;
    const secrets = secretsIn({ ...env, ...headers });
    return secrets.reduce((clean, secret) => clean.replaceAll(secret, "[redacted]"), text);
  }

  #connected(): Promise<Client> {
    if (this.#client) return this.#client;
    const { command = "", args = [], env, cwd, url, headers } = this.config;
    const client = new Client({ name: "convoke", version: "1" }, { versionNegotiation: { mode: "auto" } });
    const transport = url
      ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
      : new StdioClientTransport({ command, args: [...args], env, cwd, stderr: "pipe" });
    this.#lastWords = "";
    if (transport instanceof StdioClientTransport && transport.stderr instanceof Readable) {
      // More is kept than is shown, so that a secret is never cut in two before it is redacted.
      transport.stderr.setEncoding("utf8").on("data", (text: string) => {
        this.#lastWords = (this.#lastWords + text).slice(-8 * LAST_WORDS);
      });
    }
    const connecting = client.connect(transport).then(() => client);
    const forget = (): void => {
      if (this.#client === connecting) this.#client = undefined;
    };
    client.onclose = forget;
    connecting.catch(forget);
    this.#client = connecting;
    return connecting;
  }
}

/** No connection was made, or the server answered 404 to a session, which is how MCP says that it has ended. */
function wasNotDelivered(error: unknown, { transport }: Client): boolean {
  if (error instanceof SdkHttpError) return error.status === 404 && transport?.sessionId !== undefined;
  return error instanceof Error && isObject(error.cause) && error.cause.code === "ECONNREFUSED";
}

async function hangUp(client: Client): Promise<void> {
  const { transport } = client;
  if (transport instanceof StreamableHTTPClientTransport) {
    await Promise.race([
      transport.terminateSession().catch(() => {}),
      sleep(GOODBYE_MS, null, { ref: false }),
    ]);
  }
  await client.close();
}
