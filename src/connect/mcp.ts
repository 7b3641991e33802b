import { ConvokeError, messageOf, suggest } from "../core/errors.js";
import { isObject, type Json } from "../core/json.js";
import * as is from "../define/options.js";
import type { Runnable } from "../define/runnable.js";
import { type ToolContext, type ToolOptions, tool } from "../define/tool.js";
import { refuse } from "../tools/failures.js";
import type { McpConnection, McpTool } from "./mcp-connection.js";

/** One entry of `mcpServers`: a `command` to start, or a `url`. */
export interface McpServerConfig {
  readonly command?: string;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string;
  readonly url?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly type?: string;
  /** What a requester must hold to use any of its tools. */
  readonly scopes?: readonly string[];
  /** By the server's own name for a tool: what to say of it in place of what the server says. */
  readonly tools?: Readonly<
    Record<string, Partial<Omit<ToolOptions<Json, Json, Json, Json, string>, "run">>>
  >;
}

const byName: is.Rule = { expects: "an object, keyed by name", test: isObject, schema: { type: "object" } };

export const MCP_SERVER_RULES: is.Rules = {
  command: is.text,
  args: is.listOf(is.text),
  env: byName,
  cwd: is.text,
  headers: byName,
  tools: byName,
  url: {
    ...is.text,
    expects: "an http or https URL",
    test: (value) => typeof value === "string" && /^https?:/.test(value) && URL.canParse(value),
  },
  type: is.oneOf("stdio", "http", "streamable-http"),
  scopes: is.listOf(is.label),
};

/**
 * The tools of these servers, each as `server_tool`. A server is asked for its list and then let go.
 * It is started again on first use, and after it dies, and is stopped when the app closes.
 */
export async function mcpTools(
  servers: Readonly<Record<string, McpServerConfig>>,
): Promise<Record<string, Runnable<Json, Json>>> {
  const { McpConnection } = await import("./mcp-connection.js");
  const lists = await Promise.all(
    Object.entries(servers).map(async ([server, config]) => {
      const where = `MCP server "${server}"`;
      is.checkOptions(where, config, MCP_SERVER_RULES);
      if (!config.command === !config.url) throw is.badOption(where, [], 'needs either "command" or "url".');
      const connection = new McpConnection(config);
      const listed = await connection.list().catch((error: unknown) => {
        throw new ConvokeError("bad-config", `${where} did not list its tools: ${messageOf(error)}`);
      });
      const names = listed.map(({ name }) => name);
      const stray = Object.keys(config.tools ?? {}).find((name) => !names.includes(name));
      if (stray !== undefined)
        throw is.badOption(where, ["tools", stray], `has no tool "${stray}".${suggest(stray, names)}`);
      return listed.map((one) => toolFor(server, config, connection, one));
    }),
  );
  const tools = lists.flat();
  const twin = tools.find(({ name }, index) => tools.findIndex((other) => other.name === name) < index);
  if (twin)
    throw new ConvokeError(
      "bad-config",
      `Two MCP tools are named "${twin.name}". Give one a "name" under "tools".`,
    );
  return Object.fromEntries(tools.map((one) => [one.name, one]));
}

function toolFor(
  server: string,
  config: McpServerConfig,
  connection: McpConnection,
  listed: McpTool,
): Runnable<Json, Json> {
  const { readOnlyHint, idempotentHint, destructiveHint = true } = listed.annotations ?? {};
  const effect = readOnlyHint ? "read" : idempotentHint ? "idempotent" : "once";
  const own = config.tools?.[listed.name];
  const made = tool<Json, Json, Json, Json, string>({
    name: `${server}_${listed.name}`.replace(/[^\p{L}\p{N}_-]/gu, "_").slice(0, 64),
    description: listed.description,
    input: listed.inputSchema,
    effect,
    // Overwriting a file is idempotent, and is still not for a model to decide alone.
    approval: (effect === "idempotent" && destructiveHint) || undefined,
    scopes: config.scopes,
    ...own,
    async run(input: Json, { signal }: ToolContext): Promise<Json> {
      const { isError, text, structured } = await connection.call(
        listed.name,
        isObject(input) ? input : {},
        signal,
      );
      if (!isError) return structured ?? text;
      // Servers report whatever was thrown this way, so it does not show that a write was not made.
      if ((own?.effect ?? effect) === "once") throw new Error(text);
      refuse("tool-error", text);
    },
  });
  return {
    name: made.name,
    spec: made.spec,
    parts: made.parts,
    code: { ...made.code, close: connection.close },
  };
}
