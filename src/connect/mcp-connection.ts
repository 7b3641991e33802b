import { Client, type ListToolsResult, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Json, JsonObject } from "../core/json.js";
import { describeError, unavailable } from "../tools/failures.js";
import type { McpServerConfig } from "./mcp.js";
import { secretsIn } from "./secrets.js";

export type McpTool = ListToolsResult["tools"][number];

/** The engine's own timeout ends a call, through its signal. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** One server, connected while it is in use. */
export class McpConnection {
  #client?: Promise<Client>;

  constructor(private readonly config: McpServerConfig) {}

  /** The SDK follows the list's pages to their end. */
  async list(): Promise<McpTool[]> {
    try {
      return (await (await this.#connected()).listTools()).tools;
    } finally {
      await this.close();
    }
  }

  async call(
    name: string,
    input: JsonObject,
    signal: AbortSignal,
  ): Promise<{ isError: boolean; text: string; structured?: Json }> {
    const client = await this.#connected().catch((error: unknown) =>
      unavailable(this.redact(describeError(error))),
    );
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
          : JSON.parse(this.redact(JSON.stringify(structuredContent)));
      return { isError, text: this.redact(parts.join("\n")), structured };
    } catch (error) {
      // Over HTTP a restarted server has forgotten the session, and nothing says so but a failure.
      if (this.config.url && !signal.aborted) this.#client = undefined;
      throw new Error(this.redact(describeError(error)));
    }
  }

  close = async (): Promise<void> => {
    const client = this.#client;
    this.#client = undefined;
    await client?.then((one) => one.close()).catch(() => {});
  };

  redact(text: string): string {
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
      : new StdioClientTransport({ command, args: [...args], env, cwd, stderr: "ignore" });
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
