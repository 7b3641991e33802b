import { A2A_PROTOCOL_VERSION, AgentCard } from "@a2a-js/sdk";
import { isProse, type JsonSchema } from "../../core/json.js";
import type { NodeSpec } from "../../core/spec.js";
import { describeSchema } from "../../schemas/describe.js";
import { Refusal } from "../http/errors.js";
import type { Call } from "../http/route.js";
import { version } from "../version.js";
import { addressOf, offered, offeredAs } from "./jobs.js";

const MODES = ["text/plain", "application/json"];

/** An A2A message cannot name a skill, so each runnable is a separate agent with one skill. */
export function cardOf(call: Call, spec: NodeSpec): AgentCard {
  const { name, kind, input, tags = [] } = spec;
  const description = spec.description || `The ${kind} "${name}".`;
  const url = `${addressOf(call)}/a2a/${name}`;
  return AgentCard.fromJSON({
    name,
    description,
    version: spec.version ?? version,
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: A2A_PROTOCOL_VERSION }],
    capabilities: { streaming: true, pushNotifications: false },
    securitySchemes: { key: { httpAuthSecurityScheme: { scheme: "Bearer" } } },
    securityRequirements: [{ schemes: { key: { list: [] } } }],
    defaultInputModes: MODES,
    defaultOutputModes: MODES,
    skills: [{ id: name, name, description: description + takes(input), tags: [kind, ...tags] }],
  });
}

/** A card has no place for a schema. */
function takes(input: JsonSchema | undefined): string {
  return input && !isProse(input) ? ` It takes JSON of this type: ${describeSchema(input)}` : "";
}

/** Without a name, that of the first runnable. */
export function publishedCard(call: Call, name?: string): unknown {
  const spec = name === undefined ? offered(call)[0] : offeredAs(call, name);
  if (!spec) throw new Refusal("not-found", "This key can start nothing here, so there is no agent card.");
  return AgentCard.toJSON(cardOf(call, spec));
}
