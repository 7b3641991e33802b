import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { ConvokeError, messageOf } from "../../core/errors.js";
import { configIn } from "../../project/find.js";
import { shortPath } from "../../project/text.js";
import type { Flags } from "../flags.js";
import { commandLine } from "../hints.js";
import { printEither } from "../output.js";

const TEMPLATES = join(createRequire(import.meta.url).resolve("convoke/package.json"), "../templates");
const SCHEMA = "node_modules/convoke/convoke.schema.json";
/** Not among the templates, since npm leaves this file out of a package. */
const IGNORED = "node_modules/\n.convoke/\n.env\n";

export async function init(flags: Flags & { yaml?: boolean }, dir = "."): Promise<void> {
  const folder = resolve(dir);
  const template = join(TEMPLATES, flags.yaml ? "yaml" : "typescript");
  const names = readdirSync(template);
  const taken = configIn(folder) ?? names.map((name) => join(folder, name)).find(existsSync);
  if (taken) {
    throw new ConvokeError(
      "conflict",
      `${shortPath(taken)} exists, so nothing was written. Name another folder.`,
    );
  }
  const ignores = existsSync(join(folder, ".gitignore")) ? [] : [".gitignore"];
  try {
    mkdirSync(folder, { recursive: true });
    for (const name of names) {
      const text = readFileSync(join(template, name), "utf8").replace(SCHEMA, () => schemaFrom(folder));
      writeFileSync(join(folder, name), text, { flag: "wx" });
    }
    for (const name of ignores) writeFileSync(join(folder, name), IGNORED, { flag: "wx" });
  } catch (cause) {
    throw new ConvokeError("bad-usage", `A project cannot be written to ${dir}: ${messageOf(cause)}`, {
      cause,
    });
  }
  const files = [...names, ...ignores].map((name) => shortPath(join(folder, name)));
  const next = commandLine({ config: folder === process.cwd() ? undefined : dir }, "run");
  const advice = ignores.length > 0 ? "" : "\nAdd .convoke/ and .env to your .gitignore.";
  printEither(flags, { files, next }, () => `Wrote ${files.join(", ")}.${advice}\nNext: ${next}`);
}

/** The path to the schema: in a package installed above the project, or else where it will be installed. */
function schemaFrom(folder: string, above = folder): string {
  if (existsSync(join(above, SCHEMA))) return relative(folder, join(above, SCHEMA)).replaceAll(sep, "/");
  return dirname(above) === above ? SCHEMA : schemaFrom(folder, dirname(above));
}
