import { isList, isObject, type Json, type JsonObject } from "../../core/json.js";
import type { Trail } from "../../schemas/options.js";
import type { YamlFile } from "./document.js";

/** Nothing at or beneath these keys is stored with a run or shown to a model. `*` is any name. */
const PLACES = [
  ...["models", "embeddings", "store", "redis", "server", "hub"].map((key) => [key]),
  ...["url", "headers"].map((key) => ["tools", "*", key]),
  ...["url", "secret", "queue", "a2a", "token"].map((key) => ["remotes", "*", key]),
  ...["command", "args", "env", "cwd", "url", "headers"].map((key) => ["mcpServers", "*", key]),
];

const SUBJECTS: Readonly<Record<string, string>> = {
  models: "Model",
  embeddings: "Model",
  remotes: "remote",
  tools: "tool",
  mcpServers: "MCP server",
};

/** The file's data, with `${NAME}` and `${NAME:-fallback}` filled in where they may be. */
export function withVariables(yaml: YamlFile): JsonObject {
  const fields = (value: JsonObject, at: Trail): JsonObject =>
    Object.fromEntries(Object.entries(value).map(([key, item]) => [key, walk(item, [...at, key])]));
  const walk = (value: Json, at: Trail): Json => {
    const place = PLACES.find((keys) =>
      keys.every((key, i) => i >= at.length || key === "*" || key === at[i]),
    );
    if (!place) return value;
    if (isObject(value)) return fields(value, at);
    if (isList(value)) return value.map((item, index) => walk(item, [...at, index]));
    return typeof value === "string" && at.length >= place.length ? filled(yaml, value, at) : value;
  };
  return fields(yaml.data, []);
}

function filled(yaml: YamlFile, text: string, at: Trail): string {
  return text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
    const found = process.env[name] || fallback;
    if (found !== undefined) return found;
    const kind = SUBJECTS[String(at[0])];
    const subject = kind ? `${kind} "${at[1]}"` : `"${at.join(".")}"`;
    const fix = "Set it in the environment, or in a .env file beside this one.";
    throw yaml.fault(at, `${subject} uses the variable ${name}, which is not set. ${fix}`);
  });
}
