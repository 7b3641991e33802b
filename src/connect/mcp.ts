import { ConvokeError, messageOf, suggest } from "../core/errors.js";
import { isObject, type Json } from "../core/json.js";
import * as is from "../define/options.js";
import type { Runnable } from "../define/runnable.js";
import { type ToolContext, type ToolOptions, tool } from "../define/tool.js";
import { jsonSchemaOf } from "../schemas/schema.js";
import { failWith } from "../tools/failures.js";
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
  /** Overrides of what the server declares, by the server's own name for each tool. */
  readonly tools?: Readonly<
    Record<string, Partial<Omit<ToolOptions<Json, Json, Json, Json, string>, "run">>>
  >;
}

export const MCP_SERVER_RULES: is.Rules = {
  command: is.text,
  args: is.onlyWith("command", is.listOf(is.text)),
  env: is.onlyWith("command", is.object),
  cwd: is.onlyWith("command", is.text),
  headers: is.onlyWith("url", is.object),
  tools: is.object,
  url: is.matching({ test: (url) => /^https?:/.test(url) && URL.canParse(url) }, "an http or https URL"),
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
  const tools: Record<string, Runnable<Json, Json>> = Object.create(null);
  for (const one of lists.flat()) {
    const problem = 'is the name of two MCP tools. Give one a "name" under its server\'s "tools".';
    tools[one.name] = tools[one.name] ? unusable(one.name, problem) : one;
  }
  return { ...tools };
}

function toolFor(
  server: string,
  config: McpServerConfig,
  connection: McpConnection,
  listed: McpTool,
): Runnable<Json, Json> {
  const { readOnlyHint, idempotentHint, destructiveHint = true } = listed.annotations;
  const hinted = readOnlyHint ? "read" : idempotentHint ? "idempotent" : "once";
  const own = config.tools?.[listed.name] ?? {};
  const {
    name = `${server}_${listed.name}`.replace(/[^\p{L}\p{N}_-]/gu, "_").slice(0, 64),
    effect = hinted,
  } = own;
  const flaw = own.input ? undefined : flawIn(listed);
  if (flaw) {
    const remedy = `Give it an "input" of your own, under "tools.${listed.name}" of MCP server "${server}".`;
    return unusable(name, `cannot be used: ${flaw} ${remedy}`);
  }
  const { spec, parts, code } = tool<Json, Json, Json, Json, string>({
    description: listed.description,
    input: listed.inputSchema,
    // Even an idempotent tool, such as one that overwrites a file, needs approval by default.
    approval: (hinted === "idempotent" && destructiveHint) || undefined,
    scopes: config.scopes,
    ...own,
    name,
    effect,
    run(input: Json, { signal }: ToolContext): Promise<Json> {
      const takesText: boolean = spec.output?.additionalProperties !== false;
      return connection.call(listed, { input: isObject(input) ? input : {}, signal, effect, takesText });
    },
  });
  const { command, args, env, cwd, url, headers } = config;
  const target = { tool: listed.name, command, args, env, cwd, url, headers };
  return { name, spec, parts, code: { ...code, target, close: connection.close } };
}

function flawIn({ inputSchema }: McpTool): string | undefined {
  try {
    jsonSchemaOf(inputSchema, "input", "the server's schema for its input");
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Stands in for a tool that cannot be made, so that the server's other tools still work. */
function unusable(name: string, problem: string): Runnable<Json, Json> {
  const run = (): Json => failWith("bad-config", `tool "${name}" ${problem}`);
  const made = tool<Json, Json, Json, Json, string>({ name, effect: "read", run });
  return { name, spec: made.spec, parts: [], code: { ...made.code, unusable: problem } };
}
