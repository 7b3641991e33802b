import { z } from "@hono/zod-openapi";
import { ConvokeError } from "../../core/errors.js";
import { modelSettingsOf } from "../../core/kinds/index.js";
import type { NodeSpec } from "../../core/spec.js";
import { type Language, say } from "../../core/words/say.js";
import { checkRunnable } from "../../define/config.js";
import type { Entry } from "../../remote/contract.js";
import { statusOf } from "../../remote/registry.js";
import type { Services } from "../../runtime/services.js";
import type * as api from "../api.js";
import { has, READERS } from "../auth/auth.js";
import { languageOf } from "../http/language.js";
import { type Route, route } from "../http/route.js";
import { Agent } from "../schemas.js";

export const agentRoutes: readonly Route[] = [
  route.get("/v1/agents", {
    name: "listAgents",
    summary: "List contracts. A viewer gets every runnable; others get those that can be started.",
    roles: READERS,
    reply: z.object({ agents: z.array(Agent) }),
    async handle({ hub: { app, services }, caller, http }): Promise<api.AgentList> {
      const contracts = app.contracts();
      if (!has(caller, "viewer"))
        return { agents: contracts.filter(({ exposed }) => exposed).map((one) => outside(services, one)) };
      const own = contracts.map((contract) => ({
        ...described(contract),
        exposed: contract.exposed,
        uses: [...new Set(services.catalog.get(contract.name).parts.map((part) => part.name))],
        health: healthOf(services, contract.name),
      }));
      return { agents: [...own, ...(await registeredWith(services, caller.tenant, languageOf(http)))] };
    },
  }),
];

type Code = Pick<Services, "catalog" | "models">;

/** What a requester may know of a runnable that they can start. */
function outside(code: Code, { name, kind, description, input, output, scopes }: NodeSpec): api.AgentView {
  const { status } = healthOf(code, name);
  return { name, kind, description, input, output, scopes, exposed: true, uses: [], health: { status } };
}

function described(spec: NodeSpec): Omit<api.AgentView, "exposed" | "uses" | "health"> {
  const { name, kind, description, input, output, scopes, account, tags, version } = spec;
  const model = modelSettingsOf(spec)?.model;
  const effect = "effect" in spec ? spec.effect : undefined;
  const declines = "declines" in spec ? spec.declines : undefined;
  return { name, kind, description, input, output, scopes, account, tags, version, model, effect, declines };
}

async function registeredWith(
  { store, catalog, clock }: Pick<Services, "store" | "catalog" | "clock">,
  tenant: string,
  language: Language,
): Promise<api.AgentView[]> {
  const states = await store.registry.replicaStates(tenant);
  return (await store.registry.agentRows(tenant)).map(({ name, owner, body }) => {
    const { spec, tools = [], model, context_tokens: contextTokens }: Entry = JSON.parse(body);
    const replicas = states
      .filter(({ agent }) => agent === name)
      .map((replica) => ({ id: replica.id, status: statusOf(replica, clock.now()) }));
    const unwell = replicas.some(({ status }) => status === "healthy")
      ? undefined
      : say({ code: "no-replica" }, language);
    const reason = catalog.find(name) ? say({ code: "name-taken" }, language) : unwell;
    return {
      ...described(spec),
      model,
      exposed: false,
      uses: tools,
      health: { status: reason ? "unavailable" : "healthy", reason },
      registered: { owner, contextTokens, replicas },
    };
  });
}

/** Whether a run of it could begin now. No model is called to find out. */
function healthOf({ catalog, models }: Code, name: string): api.AgentView["health"] {
  try {
    checkRunnable(catalog.get(name), models);
    return { status: "healthy" };
  } catch (error) {
    if (!(error instanceof ConvokeError)) throw error;
    return { status: "unavailable", reason: error.message };
  }
}
