import { dirname, extname, parse, resolve } from "node:path";
import { ConvokeError, messageOf } from "../core/errors.js";
import * as is from "../define/options.js";
import { assertCase, assertSuite, type Case, type Suite } from "../eval/suite.js";
import { type Exports, importCode } from "../project/code.js";
import { isYaml } from "../project/find.js";
import { shortPath } from "../project/text.js";
import { placed } from "../project/thrown.js";
import { readYaml } from "../project/yaml/document.js";
import { readJsonLines } from "./json-text.js";

/** Reads a suite in YAML, or cases in JSON Lines. Its name is the file's unless it gives one. */
export async function loadSuite(path: string): Promise<Suite> {
  const file = resolve(path);
  if (isYaml(file)) return readYamlSuite(file);
  if ([".jsonl", ".ndjson"].includes(extname(file).toLowerCase()))
    return { name: parse(file).name, cases: await readCases(file) };
  throw new ConvokeError("bad-usage", `${shortPath(file)} is not a suite. Give a .yaml or a .jsonl file.`);
}

async function readYamlSuite(file: string): Promise<Suite> {
  const yaml = await readYaml(file, 'The suite must be a mapping, with keys such as "run" and "cases".');
  const { module, cases, ...settings } = yaml.data;
  const beside = (name: string): string => resolve(dirname(file), name);
  yaml.check([], () => is.checkOptions("The suite", { module }, { module: is.text }));
  const code: Exports = typeof module === "string" ? await importCode(beside(module)) : {};
  const suite: unknown = {
    name: parse(file).name,
    setup: code.setup,
    check: code.check,
    ...Object.fromEntries(Object.entries(settings).filter(([key]) => !key.startsWith("x-"))),
    cases: typeof cases === "string" ? await readCases(beside(cases)) : (cases ?? (await madeBy(code.cases))),
  };
  return yaml.check([], () => {
    assertSuite(suite);
    return suite;
  });
}

async function madeBy(cases: unknown): Promise<unknown> {
  try {
    return typeof cases === "function" ? await cases() : cases;
  } catch (error) {
    throw new ConvokeError("bad-config", `The suite's cases could not be made: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

async function readCases(file: string): Promise<Case[]> {
  const name = shortPath(file);
  const cases = new Map<string, Case>();
  for (const { value, place } of await readJsonLines(file, "bad-config")) {
    const one: unknown = value;
    try {
      assertCase(one);
      if (cases.has(one.id))
        throw new ConvokeError("bad-config", `An earlier case has the id "${one.id}" too.`);
      cases.set(one.id, one);
    } catch (error) {
      throw error instanceof ConvokeError ? placed(place, error) : error;
    }
  }
  if (cases.size === 0) throw new ConvokeError("bad-config", `${name} has no cases.`);
  return [...cases.values()];
}
