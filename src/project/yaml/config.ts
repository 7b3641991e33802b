import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { mcpTools } from "../../connect/mcp.js";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import { CONFIG_RULES, defineConfig } from "../../define/config.js";
import * as is from "../../define/options.js";
import { isRunnable, type Runnable } from "../../define/runnable.js";
import { importCode, type ReadConfig } from "../code.js";
import { isConfigFault, placed } from "../thrown.js";
import { Definitions, type Module } from "./definitions.js";
import { readYaml, type YamlFile } from "./document.js";
import { call, KINDS } from "./kinds.js";
import { withVariables } from "./variables.js";

const SECTION: is.Rule = { ...is.object, expects: "a mapping from each one's name to its options" };

/** What the file may hold before names and variables are resolved. */
export const FILE_RULES: is.Rules = {
  ...CONFIG_RULES,
  runs: is.listOf(is.text),
  onError: { ...is.text, expects: "the name of a function in the module" },
  accounts: SECTION,
  server: is.object,
  hub: is.object,
  mcpServers: SECTION,
  module: { ...is.text, expects: "the path of a JavaScript or TypeScript file" },
  ...Object.fromEntries(Object.keys(KINDS).map((section) => [section, SECTION])),
};

/** A model object can be named in place of a model's settings, or within them. */
const MODEL: is.Rule = { ...is.anything, names: "model" };
const NAMING_RULES: is.Rules = { ...CONFIG_RULES, models: is.mapOf({ ...MODEL, fields: { model: MODEL } }) };

export async function readYamlConfig(file: string): Promise<ReadConfig> {
  const written = await readYaml(file);
  const yaml = { ...written, data: withVariables(written) };
  const { module, mcpServers, ...top } = topOf(yaml);
  const definitions = new Definitions(
    yaml,
    dirname(file),
    await moduleOf(file, yaml, module),
    await connected(file, yaml, mcpServers),
  );
  const options = Object.fromEntries(Object.entries(top).filter(([key]) => !Object.hasOwn(KINDS, key)));
  const resolved = {
    runs: definitions.all(),
    ...definitions.resolve({ where: "The config", at: [], options, rules: NAMING_RULES }),
  };
  const locate = (error: unknown): unknown =>
    isConfigFault(error) ? placed(yaml.place(trailOf(error.message, yaml, definitions)), error) : error;
  return { config: yaml.check([], () => defineConfig(resolved)), locate };
}

export async function readYamlStore(file: string): Promise<string | undefined> {
  const yaml = await readYaml(file);
  // Reading runs must not need the variables that only running does.
  const { store } = withVariables({ ...yaml, data: { store: topOf(yaml).store ?? null } });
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

/** A server's command runs in the config's folder, unless it says otherwise. */
async function connected(config: string, yaml: YamlFile, servers: Json | undefined): Promise<Runnable[]> {
  const tools: Runnable[] = [];
  for (const [name, server] of Object.entries(isObject(servers) ? servers : {})) {
    const at = ["mcpServers", name];
    const located =
      isObject(server) && server.command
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

/** Where a config error belongs in the file. Errors that span definitions have no keys, so names in the message are used. */
function trailOf(message: string, { data }: YamlFile, definitions: Definitions): is.Trail {
  const [, kind, name = ""] = /^(\w+) "([^"]+)"/.exec(message) ?? [];
  const model = /\bModel "([^"]+)"/.exec(message)?.[1];
  const section = ["models", "embeddings"].find((key) => model !== undefined && model in Object(data[key]));
  if (section && model !== undefined) return [section, model];
  if (kind === "schedule") return ["schedules", name];
  const at = definitions.trailOf(name) ?? [];
  if (message.includes("config's embeddings")) return [...at, "embeddings"];
  if (model !== undefined) return kind === "team" ? [...at, "lead", "model"] : [...at, "model"];
  return message.includes("runs under the account") ? [...at, "account"] : at;
}
