import { digest } from "../core/digest.js";
import { ConvokeError, suggest } from "../core/errors.js";
import { badModel, type ModelConfig } from "./config.js";
import type { ModelLimits } from "./limits/limits.js";
import { resolveTarget, type Target } from "./target.js";

type Models = Readonly<Record<string, ModelConfig>>;

/** A model, then each of its fallbacks followed by that one's own. None comes twice. */
export function chainOf(model: string, models: Models, env: NodeJS.ProcessEnv): Target[] {
  const chain = new Map<string, Target>();

  function visit(name: string, path: readonly string[]): void {
    if (path.includes(name)) {
      const circle = [...path.slice(path.indexOf(name)), name].join(" -> ");
      throw badModel(name, `has fallbacks that go in a circle: ${circle}. Remove one of them.`);
    }
    if (chain.has(name)) return;
    const target = resolveTarget(name, models, env);
    chain.set(name, target);
    for (const fallback of target.settings.fallbacks ?? []) {
      if (!Object.hasOwn(models, fallback) && !fallback.includes("/")) {
        const others = Object.keys(models).filter((alias) => alias !== name);
        const advice = suggest(fallback, others) || " Add it there.";
        throw badModel(name, `falls back to "${fallback}", which is not among the config's models.${advice}`);
      }
      visit(fallback, [...path, name]);
    }
  }

  visit(model, []);
  return [...chain.values()];
}

/** A provider counts calls by account and model, whatever we call them. So aliases share the strictest limits. */
export function sharingOf(
  target: Target,
  models: Models,
  env: NodeJS.ProcessEnv,
): { key: string; limits: ModelLimits } {
  const identity = identityOf(target);
  const twins = usableTargets(models, env).filter((other) => identityOf(other) === identity);
  const strictest = (limit: keyof ModelLimits): number | undefined => {
    const given = twins.flatMap(({ settings }) => settings[limit] ?? []);
    return given.length > 0 ? Math.min(...given) : undefined;
  };
  // A model object hides its endpoint and key. Other processes can know it only by an alias.
  const [alias] = twins.map(({ name }) => name).sort();
  const name = typeof identity === "string" ? identity : JSON.stringify([target.seller, target.id, alias]);
  return {
    key: digest(name),
    limits: {
      concurrency: strictest("concurrency"),
      requestsPerMinute: strictest("requestsPerMinute"),
      tokensPerMinute: strictest("tokensPerMinute"),
    },
  };
}

function identityOf({ baseURL, id, secrets, settings }: Target): string | object {
  if (baseURL === undefined) return settings.model;
  return JSON.stringify([new URL(baseURL).href.replace(/\/$/, ""), id, secrets.toSorted()]);
}

/** An alias that nothing uses may lack its key. Its fault is reported when something does use it. */
function usableTargets(models: Models, env: NodeJS.ProcessEnv): Target[] {
  return Object.keys(models).flatMap((alias) => {
    try {
      return resolveTarget(alias, models, env);
    } catch (error) {
      if (error instanceof ConvokeError) return [];
      throw error;
    }
  });
}
