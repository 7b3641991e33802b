import type { Config } from "convoke";
import { returnsTeam } from "./returns-team.js";
import type { Shop } from "./shop.js";
import { ticketsTeam } from "./tickets-team.js";
import { shopTools } from "./tools.js";

/** The desk's two teams, which share their tools. `tickets` needs a model under the alias "desk". */
export function createDesk(shop: Shop) {
  const tools = shopTools(shop);
  return { tools, returns: returnsTeam(shop, tools), tickets: ticketsTeam(tools) };
}

/** The config's `models`, from CONVOKE_MODEL, CONVOKE_BASE_URL and CONVOKE_CALLS. Undefined if no model is named. */
export function modelsFromEnv(): Config["models"] {
  const { CONVOKE_MODEL: model, CONVOKE_BASE_URL: baseURL, CONVOKE_CALLS } = process.env;
  const calls = CONVOKE_CALLS === "native" || CONVOKE_CALLS === "constrained" ? CONVOKE_CALLS : undefined;
  return model ? { desk: { model, baseURL: baseURL || undefined, calls } } : undefined;
}
