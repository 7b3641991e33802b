/** The JSON Schema of convoke.yaml: the library's rules, arranged as the YAML loader applies them. */
import { HTTP_TOOL_RULES } from "../src/connect/http-tool.js";
import { MCP_SERVER_RULES } from "../src/connect/mcp.js";
import type { JsonSchema } from "../src/core/json.js";
import { CONFIG_RULES } from "../src/define/config.js";
import { CHAIN_RULES, EACH_RULES, STEP_RULES } from "../src/define/flow-spec.js";
import * as is from "../src/define/options.js";
import { MODEL_RULES } from "../src/models/config.js";
import { SETTINGS as EMBEDDING_SETTINGS } from "../src/models/embeddings.js";
import { FILE_RULES } from "../src/project/yaml/config.js";
import { KINDS, type Kind } from "../src/project/yaml/kinds.js";
import { byName, DEFINITIONS, mapping, schemaOf } from "./rules.js";

function models(rules: is.Rules): JsonSchema {
  return byName({ anyOf: [{ type: "string", description: "provider/model" }, mapping(rules)] });
}

function having(key: string, present: JsonSchema, absent: JsonSchema): JsonSchema {
  // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword.
  return { type: "object", if: { required: [key] }, then: present, else: absent };
}

/** Its name is its key, so it need not be said again. */
function definition({ name, rules }: Kind): JsonSchema {
  const own = { ...rules, name: is.name };
  if (name === "tool") return having("url", mapping({ ...own, ...HTTP_TOOL_RULES }), mapping(own));
  if (name !== "flow") return mapping(own);
  const step = { name: is.required(is.name), run: is.required(is.runnable) };
  const alone = having("items", mapping({ ...step, ...EACH_RULES }), mapping({ ...step, ...STEP_RULES }));
  const items = having("follows", mapping({ ...step, ...CHAIN_RULES }), alone);
  const needed = is.required(is.anything);
  return mapping({ ...own, steps: needed, returns: needed }, { steps: { type: "array", items } });
}

/** What `tools` under an MCP server may say of one. */
function overrides(): JsonSchema {
  const { run: _, ...rules } = KINDS.tools?.rules ?? {};
  const optional = Object.entries(rules).map(([key, rule]) => [key, { ...rule, required: undefined }]);
  return mapping(Object.fromEntries(optional));
}

export function projectSchema(): JsonSchema {
  const sections: Record<string, JsonSchema> = {
    ...Object.fromEntries(Object.entries(KINDS).map(([key, kind]) => [key, byName(definition(kind))])),
    models: models(MODEL_RULES),
    embeddings: models(
      Object.fromEntries(
        Object.entries(MODEL_RULES).filter(([key]) => EMBEDDING_SETTINGS.some((one) => one === key)),
      ),
    ),
    mcpServers: byName(mapping(MCP_SERVER_RULES, { tools: byName(overrides()) })),
    // The loader checks these once it has resolved their names and variables.
    ...Object.fromEntries(
      ["accounts", "server", "hub"].map((key) => [key, schemaOf(CONFIG_RULES[key] ?? is.object, key)]),
    ),
  };
  // A key with nothing beneath it counts as absent.
  const top = Object.entries(FILE_RULES).map(([key, rule]) => [
    key,
    { anyOf: [sections[key] ?? schemaOf(rule, key), { type: "null" }] },
  ]);
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "convoke.yaml",
    ...mapping({}, Object.fromEntries(top)),
    patternProperties: { "^x-": {} },
    definitions: DEFINITIONS,
  };
}
