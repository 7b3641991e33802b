import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseEnv } from "node:util";
import type { Config } from "../define/config.js";
import { DEFAULT_STORE } from "../runtime/app/open.js";
import { readCodeConfig } from "./code.js";
import { findConfig, isYaml, noProject } from "./find.js";
import { readFileText } from "./text.js";

export interface Project {
  /** The config file's absolute path. */
  readonly file: string;
  /** Ready for `open`. Its store does not depend on the working folder. */
  readonly config: Config & { readonly store: string };
  /** Gives a fault that `check`, `open` or `start` found in the config its place in the file. */
  locate(error: unknown): unknown;
}

/**
 * Loads a config file, or the one in a folder; by default, the nearest at or above the working folder.
 * Variables in a `.env` beside it are added to the environment first.
 */
export async function loadProject(path?: string): Promise<Project> {
  const file = findConfig(path);
  if (!file) throw noProject();
  await loadEnv(join(dirname(file), ".env"));
  const read = isYaml(file) ? (await import("./yaml/config.js")).readYamlConfig : readCodeConfig;
  const { config, locate } = await read(file);
  return { file, config: { ...config, store: storeBeside(file, config.store) }, locate };
}

/** Where a project keeps its runs. A YAML project can say so without its module or its keys. */
export async function storeOf(file: string): Promise<string> {
  if (!isYaml(file)) return (await loadProject(file)).config.store;
  await loadEnv(join(dirname(file), ".env"));
  const { readYamlStore } = await import("./yaml/config.js");
  return storeBeside(file, await readYamlStore(file));
}

export function isFileStore(store: string): boolean {
  return store !== ":memory:" && !store.includes("://");
}

function storeBeside(file: string, store = DEFAULT_STORE): string {
  return isFileStore(store) ? resolve(dirname(file), store) : store;
}

/** As `process.loadEnvFile` does, except that it also reads the UTF-16 that PowerShell's `>` writes. */
async function loadEnv(file: string): Promise<void> {
  // Python users keep a virtual environment under this name.
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return;
  const variables = parseEnv(await readFileText(file, "bad-config"));
  for (const [name, value] of Object.entries(variables)) process.env[name] ??= value;
}
