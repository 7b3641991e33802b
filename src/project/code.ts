import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { ConvokeError, messageOf } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { type Config, defineConfig } from "../define/config.js";
import { isRunnable } from "../define/runnable.js";
import { readFileText, shortPath } from "./text.js";
import { isConfigFault, loadFault, placed, userPlaceOf } from "./thrown.js";

export type Exports = Readonly<Record<string, unknown>>;

export interface ReadConfig {
  readonly config: Config;
  locate(error: unknown): unknown;
}

export async function readCodeConfig(file: string): Promise<ReadConfig> {
  const locate = (error: unknown): unknown => (isConfigFault(error) ? placed(shortPath(file), error) : error);
  const { default: exported } = await importCode(file);
  try {
    if (isObject(exported) && !isRunnable(exported)) return { config: defineConfig(exported), locate };
    throw new ConvokeError(
      "bad-config",
      "Its default export must be the config: export default defineConfig({ runs: [ … ] }).",
    );
  } catch (error) {
    throw locate(error);
  }
}

/** Imports one of the user's files. Whatever goes wrong is thrown as a fault with its file and line. */
export async function importCode(file: string): Promise<Exports> {
  const source = await readFileText(file, "bad-config");
  const { stackTraceLimit } = Error;
  // The user's own frame lies beneath those of the constructor that refused its options.
  Error.stackTraceLimit = 50;
  try {
    const exports = /\.[cm]?ts$/i.test(file) ? await transpiled(file, source) : await native(file, source);
    // A copy, since jiti's object passes itself off as a default export that was never made.
    return isObject(exports) ? { ...exports } : {};
  } catch (error) {
    throw loadFault(file, error);
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

async function native(file: string, source: string): Promise<unknown> {
  try {
    return await import(pathToFileURL(file).href);
  } catch (error) {
    // Both come before any of the file has run. jiti can supply the package, and place a syntax error.
    const lacksConvoke = messageOf(error).includes("Cannot find package 'convoke'");
    if (lacksConvoke || (error instanceof SyntaxError && !userPlaceOf(error)))
      return transpiled(file, source);
    throw error;
  }
}

async function transpiled(file: string, source: string): Promise<unknown> {
  const { createJiti } = await import("jiti");
  const virtualModules = hasConvoke(file)
    ? undefined
    : {
        convoke: await import("../index.js"),
        "convoke/eval": await import("../eval/index.js"),
        "convoke/testing": await import("../testing/index.js"),
      };
  const jiti = createJiti(pathToFileURL(file).href, { virtualModules });
  return jiti.evalModule(source, { filename: file, async: true, forceTranspile: true });
}

function hasConvoke(file: string): boolean {
  try {
    createRequire(file).resolve("convoke");
    return true;
  } catch {
    return false;
  }
}
