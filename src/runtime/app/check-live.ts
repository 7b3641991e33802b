import { ConvokeError, messageOf } from "../../core/errors.js";
import { embeddingsOf } from "../../core/kinds/index.js";
import type { CallUsage } from "../../core/model.js";
import { reachableFrom } from "../../define/catalog.js";
import { CONFIG_RULES, type Config, checkConfig, modelsOf } from "../../define/config.js";
import { embedderFor } from "../../define/embedders.js";
import { settingsOf } from "../../models/config.js";
import { type Probed, probeModel, type Shape } from "../../models/probes.js";
import { resolveTarget } from "../../models/target.js";

export interface LiveReport {
  readonly ok: boolean;
  readonly calls: readonly Probed[];
}

/** Makes one small real call of each shape to every model in the config. No budget counts them; the report has usage. */
export async function checkLive(config: Config): Promise<LiveReport> {
  checkConfig(config, CONFIG_RULES);
  const { models = {}, embeddings = {}, cheapModel, runs = [], schedules = {} } = config;
  const scheduled = Object.values(schedules).flatMap(({ run }) => (typeof run === "string" ? [] : run));
  const specs = [...runs, ...scheduled].flatMap(reachableFrom).map(({ spec }) => spec);
  const writers = new Set([
    ...Object.entries(models).flatMap(([name, model]) => [
      name,
      ...(settingsOf(name, model).fallbacks ?? []),
    ]),
    ...specs.flatMap((spec) => modelsOf(spec, cheapModel)),
    ...(cheapModel === undefined ? [] : [cheapModel]),
  ]);
  const embedders = new Set([
    ...Object.keys(embeddings),
    ...specs.flatMap((spec) => embeddingsOf(spec) ?? []),
  ]);
  const probed = await Promise.all([
    ...Array.from(writers, (name) =>
      reported(name, "text", () => probeModel(resolveTarget(name, models, process.env))),
    ),
    ...Array.from(embedders, (name) => reported(name, "embedding", () => probeEmbedder(config, name))),
  ]);
  const calls = probed.flat();
  return { ok: calls.every(({ status }) => status !== "failed"), calls };
}

/** A model that lacks its key must not keep the others from being checked. */
async function reported(model: string, shape: Shape, probe: () => Promise<Probed[]>): Promise<Probed[]> {
  try {
    return await probe();
  } catch (error) {
    const code = error instanceof ConvokeError ? error.code : undefined;
    return [{ model, shape, status: "failed", code, message: messageOf(error), usage: [] }];
  }
}

async function probeEmbedder(config: Config, model: string): Promise<Probed[]> {
  const embed = await embedderFor(config, model);
  const usage: CallUsage[] = [];
  const [vector] = await embed(["Hello."], undefined, async () => async (spent) => {
    if (spent) usage.push(spent);
  });
  const about = { model, shape: "embedding", usage } as const;
  if (vector?.length) return [{ ...about, status: "passed" }];
  return [{ ...about, status: "failed", message: "It gave no vector. Check that it is an embedding model." }];
}
