import { setTimeout as sleep } from "node:timers/promises";
import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { type Json, type JsonObject, textOf } from "../core/json.js";
import { parseJson } from "../core/outside-json.js";
import { NotSent } from "../http/outbound.js";
import { describeError, failWith, unavailable } from "../tools/failures.js";
import { failForStatus } from "../tools/http-failures.js";
import type { McpServerConfig } from "./mcp.js";
import { isRejectedCall, isRejectedResult } from "./mcp-rejections.js";
import { outputOf } from "./mcp-result.js";
import { transportFor } from "./mcp-transports.js";
import { redactorFor } from "./secrets.js";

const hint = z.boolean().optional().catch(undefined);

/** The SDK's own reading of a list refuses all of it for a flaw in one tool. */
const Listed = z.object({
  name: z.string(),
  description: z.string().optional().catch(undefined),
  inputSchema: z.record(z.string(), z.unknown()).catch({}),
  annotations: z.object({ readOnlyHint: hint, idempotentHint: hint, destructiveHint: hint }).catch({}),
});
const Page = z.object({ tools: z.array(Listed), nextCursor: z.string().nullish() });

export type McpTool = z.infer<typeof Listed>;

export interface McpCall {
  readonly input: JsonObject;
  readonly signal: AbortSignal;
  readonly effect: "read" | "idempotent" | "once";
  /** False where the tool's `output` has no room for text beside structured content. */
  readonly takesText: boolean;
}

/** The engine's own timeout ends a call, through its signal. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const MOST_PAGES = 1000;
const LAST_WORDS = 1000;
const GOODBYE_MS = 1000;

/** One server, connected while it is in use. */
export class McpConnection {
  readonly #redact: (text: string) => string;
  #client?: Promise<Client>;
  /** Replaced clients, which stay open until their calls have ended. */
  #retired: Promise<Client>[] = [];
  #calls = 0;
  /** The end of what the latest child wrote to standard error. */
  #lastWords = "";
  /** The wait that the server's latest HTTP error asked for. */
  #retryAfterMs?: number;

  constructor(private readonly config: McpServerConfig) {
    this.#redact = redactorFor({ ...config.env, ...config.headers });
  }

  async list(): Promise<McpTool[]> {
    try {
      return await toolsOf(await this.#connected());
    } catch (error) {
      throw new Error(this.#explain(error));
    } finally {
      await this.close();
    }
  }

  /** Gives the tool's result, or ends the attempt in the way that says whether the tool may have run. */
  async call(tool: McpTool, call: McpCall): Promise<Json> {
    const result = await this.#send(tool, call);
    const value = parseJson(this.#redact(JSON.stringify(outputOf(result, result.isError || call.takesText))));
    if (!result.isError) return value;
    const message = textOf(value);
    if (isRejectedResult(tool.name, message)) failWith("refused", message, "user");
    // Servers report any thrown error as `isError`, so this does not prove that the write was not made.
    if (call.effect === "once") throw new Error(message);
    failWith("tool-error", message, "user");
  }

  close = async (): Promise<void> => {
    this.#retire();
    await this.#closeRetired();
  };

  async #send({ name, inputSchema }: McpTool, { input, signal, effect }: McpCall): Promise<CallToolResult> {
    const connecting = this.#connected();
    const client = await connecting.catch((error: unknown) =>
      unavailable(this.#explain(error), { retryAfterMs: this.#retryAfterMs }),
    );
    if (!client.transport) unavailable(this.#explain("The server has gone"));
    const hasSession = client.transport.sessionId !== undefined;
    this.#calls++;
    try {
      // It has no output schema, since the SDK reports a result that fails one as if the call had been refused.
      const toolDefinition = { name, inputSchema: { ...inputSchema, type: "object" as const } };
      const options = { signal, timeout: NO_TIMEOUT_MS, toolDefinition };
      return await client.callTool({ name, arguments: input }, options);
    } catch (error) {
      if (this.config.url && this.#client === connecting && !isSessionWell(error)) this.#retire();
      // A child that is still running has said what went wrong in its reply.
      const message = this.#client === connecting ? this.#redact(describeError(error)) : this.#explain(error);
      if (error instanceof NotSent) unavailable(message);
      if (isRejectedCall(error)) failWith("refused", message, "user");
      if (!(error instanceof SdkHttpError)) throw new Error(message);
      const { status } = error;
      // MCP says that a session has ended with a 404. Many servers say it with a 400.
      if (hasSession && (status === 404 || status === 400)) unavailable(message);
      const fault = { status, message: `HTTP ${status}: ${message}`, retryAfterMs: this.#retryAfterMs };
      return failForStatus(fault, effect !== "read");
    } finally {
      if (--this.#calls === 0) void this.#closeRetired();
    }
  }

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

  #connected(): Promise<Client> {
    if (this.#client) return this.#client;
    this.#lastWords = "";
    this.#retryAfterMs = undefined;
    const client = new Client({ name: "convoke", version: "1" }, { versionNegotiation: { mode: "auto" } });
    const transport = transportFor(this.config, {
      // More is kept than is shown, so that a secret is never cut in two before it is redacted.
      onStderr: (text) => {
        this.#lastWords = (this.#lastWords + text).slice(-8 * LAST_WORDS);
      },
      onRetryAfter: (ms) => {
        this.#retryAfterMs = ms;
      },
    });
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

async function toolsOf(client: Client): Promise<McpTool[]> {
  const tools: McpTool[] = [];
  if (!client.getServerCapabilities()?.tools) return tools;
  let cursor: string | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = await client.request({ method: "tools/list", params: { cursor } }, Page);
    tools.push(...page.tools);
    if (!page.nextCursor) return tools;
    cursor = page.nextCursor;
  }
  throw new Error(`Its list did not end within ${MOST_PAGES} pages.`);
}

/** Other HTTP failures replace the session: a restart may have lost it, and a timed-out request holds its connection. */
function isSessionWell(error: unknown): boolean {
  return error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 429);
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
