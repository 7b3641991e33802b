import { z } from "@hono/zod-openapi";
import { ConvokeError } from "../../core/errors.js";
import { type Language, say } from "../../core/words/say.js";
import { checkRunnable } from "../../define/config.js";
import type { Entry } from "../../remote/contract.js";
import { statusOf } from "../../remote/registry.js";
import type { ContractView } from "../../runtime/app/reports.js";
import type { Services } from "../../runtime/services.js";
import type * as api from "../api.js";
import { has, READERS } from "../auth/auth.js";
import { languageOf } from "../http/language.js";
import { type Route, route } from "../http/route.js";
import { Agent } from "../schemas.js";

export const agentRoutes: readonly Route[] = [
  route({
    method: "get",
    path: "/v1/agents",
    name: "listAgents",
    summary: "List contracts. A viewer gets every runnable; others get those that can be started.",
    roles: READERS,
    reply: z.object({ agents: z.array(Agent) }),
    async handle({ hub: { app, services }, caller, http }): Promise<api.AgentList> {
      const contracts = app.contracts();
      if (has(caller, "viewer")) {
        const own = contracts.map((contract) => inFull(services, contract));
        return { agents: [...own, ...(await registeredWith(services, caller.tenant, languageOf(http)))] };
      }
      return {
        agents: contracts.filter(({ exposed }) => exposed).map((contract) => outside(services, contract)),
      };
    },
  }),
];

function outside(services: Services, contract: ContractView): api.AgentView {
  const { name, kind, description, input, output, scopes, exposed } = contract;
  const { status } = healthOf(services, name);
  return { name, kind, description, input, output, scopes, exposed, uses: [], health: { status } };
}

function inFull(services: Services, contract: ContractView): api.AgentView {
  const { name, account, tags, version } = contract;
  return {
    ...outside(services, contract),
    uses: [...new Set(services.catalog.get(name).parts.map((part) => part.name))],
    account,
    tags,
    version,
    model:
      contract.kind === "agent"
        ? contract.model
        : contract.kind === "team"
          ? contract.lead?.model
          : undefined,
    effect: "effect" in contract ? contract.effect : undefined,
    declines: "declines" in contract ? contract.declines : undefined,
    health: healthOf(services, name),
  };
}

async function registeredWith(
  { store, catalog, clock }: Services,
  tenant: string,
  language: Language,
): Promise<api.AgentView[]> {
  const states = await store.registry.replicaStates(tenant);
  return (await store.registry.agentRows(tenant)).map(({ name, owner, body }) => {
    const { spec, tools = [], model, context_tokens: contextTokens }: Entry = JSON.parse(body);
    const { kind, description, input, output, scopes, effect, declines, tags, version } = spec;
    const replicas = states
      .filter(({ agent }) => agent === name)
      .map((replica) => ({ id: replica.id, status: statusOf(replica, clock.now()) }));
    const unwell = replicas.some(({ status }) => status === "healthy")
      ? undefined
      : say({ code: "no-replica" }, language);
    const reason = catalog.find(name) ? say({ code: "name-taken" }, language) : unwell;
    return {
      name,
      kind,
      description,
      input,
      output,
      scopes,
      effect,
      declines,
      tags,
      version,
      model,
      exposed: false,
      uses: tools,
      health: { status: reason ? "unavailable" : "healthy", reason },
      registered: { owner, contextTokens, replicas },
    };
  });
}

/** Whether a run of it could begin now. No model is called to find out. */
function healthOf({ catalog, models }: Services, name: string): api.AgentView["health"] {
  try {
    checkRunnable(catalog.get(name), models);
    return { status: "healthy" };
  } catch (error) {
    if (!(error instanceof ConvokeError)) throw error;
    return { status: "unavailable", reason: error.message };
  }
}
