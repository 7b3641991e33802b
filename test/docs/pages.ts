import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const read = (path) => readFileSync(path, "utf8");

export const pagesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

/** The text of each block of code that a page shows in this language. */
export const blocksIn = (page, language) =>
  Array.from(read(page).matchAll(/^```(\w*)\n(.*?)^```$/gms))
    .filter(([, named]) => named === language)
    .map(([, , code]) => code);
