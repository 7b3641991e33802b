import { existsSync, statSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { ConvokeError } from "../core/errors.js";
import { shortPath } from "./text.js";

const CONFIG_NAMES = [
  "convoke.config.ts",
  "convoke.config.mts",
  "convoke.config.mjs",
  "convoke.config.js",
  "convoke.yaml",
  "convoke.yml",
];

export function isYaml(file: string): boolean {
  return /\.ya?ml$/i.test(file);
}

/** The config that `given` names, as a file or by its folder. Without it, the nearest at or above here. */
export function findConfig(given?: string): string | undefined {
  if (given !== undefined) return namedConfig(resolve(given));
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    const file = configIn(folder);
    if (file || folder === dirname(folder)) return file;
  }
}

export function configIn(folder: string): string | undefined {
  const names = CONFIG_NAMES.filter((name) => existsSync(join(folder, name)));
  if (names.length < 2) return names[0] && join(folder, names[0]);
  throw new ConvokeError(
    "bad-config",
    `${shortPath(folder)} holds ${names.join(" and ")}. Remove one, or choose with --config.`,
  );
}

export function noProject(where = "this folder or above it"): ConvokeError {
  return new ConvokeError(
    "bad-config",
    `There is no convoke.config.ts or convoke.yaml in ${where}. Name one with --config, or make one with "convoke init".`,
  );
}

function namedConfig(path: string): string {
  if (!existsSync(path))
    throw new ConvokeError("bad-config", `The config ${shortPath(path)} does not exist.`);
  const file = statSync(path).isDirectory() ? configIn(path) : path;
  if (!file) throw noProject(shortPath(path));
  const endings = CONFIG_NAMES.map((name) => extname(name));
  if (endings.includes(extname(file).toLowerCase())) return file;
  throw new ConvokeError("bad-config", `The config ${shortPath(file)} must end in ${endings.join(", ")}.`);
}
