import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { mcpTools } from "../../connect/mcp.js";
import { isList, isObject, type Json, type JsonObject } from "../../core/json.js";
import { CONFIG_RULES, defineConfig } from "../../define/config.js";
import * as is from "../../define/options.js";
import { isRunnable, type Runnable } from "../../define/runnable.js";
import { importCode, type ReadConfig } from "../code.js";
import { isConfigFault, placed } from "../thrown.js";
import { Definitions, type Module } from "./definitions.js";
import { readYaml, type Trail, type YamlFile } from "./document.js";
import { CONFIG_SLOTS, call, KINDS } from "./kinds.js";

const SECTION: is.Rule = { expects: "a mapping from each one's name to its options", test: isObject };

/** Where variables are filled in. Nothing under these keys is stored with a run or shown to a model. */
const MODEL_KEYS = ["models", "embeddings"];

const SUBJECTS: Readonly<Record<string, string>> = {
  remotes: "remote",
  tools: "tool",
  mcpServers: "MCP server",
};

/** What the file may hold before names are resolved. */
const FILE_RULES: is.Rules = {
  ...CONFIG_RULES,
  runs: is.listOf(is.text),
  mcpServers: SECTION,
  module: { ...is.text, expects: "the path of a JavaScript or TypeScript file" },
  ...Object.fromEntries(Object.keys(KINDS).map((section) => [section, SECTION])),
};

export async function readYamlConfig(file: string): Promise<ReadConfig> {
  const yaml = await readYaml(file);
  const { module, mcpServers, ...top } = topOf(yaml);
  const data = {
    ...yaml.data,
    remotes: withVariables(yaml, top.remotes ?? {}, ["remotes"]),
    tools: toolsOf(yaml, top.tools),
  };
  const definitions = new Definitions(
    { ...yaml, data },
    await moduleOf(file, yaml, module),
    await connected(file, yaml, mcpServers),
  );
  const options = Object.fromEntries(
    Object.entries(top)
      .filter(([key]) => !Object.hasOwn(KINDS, key))
      .map(([key, value]) => [key, MODEL_KEYS.includes(key) ? withVariables(yaml, value, [key]) : value]),
  );
  const resolved = {
    runs: definitions.all(),
    ...definitions.resolve({ where: "The config", at: [], options, slots: CONFIG_SLOTS }),
  };
  const locate = (error: unknown): unknown =>
    isConfigFault(error) ? placed(yaml.place(trailOf(error.message, yaml, definitions)), error) : error;
  try {
    return { config: defineConfig(resolved), locate };
  } catch (error) {
    throw locate(error);
  }
}

export async function readYamlStore(file: string): Promise<string | undefined> {
  const { store } = topOf(await readYaml(file));
  return typeof store === "string" ? store : undefined;
}

/** A key with nothing beneath it counts as absent, and one that begins with `x-` only holds anchors. */
function topOf(yaml: YamlFile): JsonObject {
  const top = Object.fromEntries(
    Object.entries(yaml.data).filter(([key, value]) => value !== null && !key.startsWith("x-")),
  );
  yaml.check([], () => is.checkOptions("The config", top, FILE_RULES));
  return top;
}

async function moduleOf(config: string, yaml: YamlFile, name?: Json): Promise<Module | undefined> {
  if (typeof name !== "string") return undefined;
  const file = resolve(dirname(config), name);
  if (existsSync(file)) return { name, exports: await importCode(file) };
  throw yaml.fault(["module"], `The module ${name} does not exist. Its path is relative to this file.`);
}

/** An HTTP tool's address and headers are never stored with a run, so they may hold secrets. */
function toolsOf(yaml: YamlFile, tools: Json | undefined): Json {
  const filled = (name: string, options: Json): Json => {
    if (!isObject(options) || options.url === undefined) return options;
    const { url, headers = {} } = options;
    return Object.assign({}, options, withVariables(yaml, { url, headers }, ["tools", name]));
  };
  return Object.fromEntries(
    Object.entries(isObject(tools) ? tools : {}).map(([name, options]) => [name, filled(name, options)]),
  );
}

/** A server's command runs in the config's folder, unless it says otherwise. */
async function connected(config: string, yaml: YamlFile, servers: Json | undefined): Promise<Runnable[]> {
  const tools: Runnable[] = [];
  for (const [name, given] of Object.entries(isObject(servers) ? servers : {})) {
    const at = ["mcpServers", name];
    const server = withVariables(yaml, given, at);
    const located = isObject(server)
      ? { ...server, cwd: resolve(dirname(config), String(server.cwd ?? ".")) }
      : server;
    try {
      tools.push(...Object.values(Object(await call(mcpTools, [{ [name]: located }]))).filter(isRunnable));
    } catch (error) {
      throw isConfigFault(error) ? placed(yaml.place(at), error) : error;
    }
  }
  return tools;
}

/** Fills in `${NAME}` and `${NAME:-fallback}`. */
function withVariables(yaml: YamlFile, value: Json, at: Trail): Json {
  if (isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, withVariables(yaml, item, [...at, key])]),
    );
  }
  if (isList(value)) return value.map((item, index) => withVariables(yaml, item, [...at, index]));
  if (typeof value !== "string") return value;
  return value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
    const found = process.env[name] || fallback;
    if (found !== undefined) return found;
    const fix = "Set it in the environment, or in a .env file beside this one.";
    throw yaml.fault(
      at,
      `${SUBJECTS[String(at[0])] ?? "Model"} "${at[1]}" uses the variable ${name}, which is not set. ${fix}`,
    );
  });
}

/** The checks that span definitions know no keys, but their messages name what they are about. */
function trailOf(message: string, { data }: YamlFile, definitions: Definitions): Trail {
  const [, kind, name = ""] = /^(\w+) "([^"]+)"/.exec(message) ?? [];
  const model = /\bModel "([^"]+)"/.exec(message)?.[1];
  if (model !== undefined && isObject(data.models) && model in data.models) return ["models", model];
  if (kind === "account" || kind === "tenant" || kind === "schedule") return [`${kind}s`, name];
  const at = definitions.trailOf(name) ?? [];
  if (model !== undefined) return kind === "team" ? [...at, "lead", "model"] : [...at, "model"];
  return message.includes("runs under the account") ? [...at, "account"] : at;
}
