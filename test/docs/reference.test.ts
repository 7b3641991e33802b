import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { PHRASES } from "../../src/core/words/phrases.js";
import { ROUTES } from "../../src/server/routes/index.js";
import { read } from "./pages.js";

const textsIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => read(join(folder, name)));
const manual = textsIn("docs", ".md").join("\n");
const found = (text, pattern) => [...new Set(Array.from(text.matchAll(pattern), ([, one]) => one))];
const codeIn = (text) => found(text, /(```.*?```|`[^`]+`)/gs).join("\n");

/** An empty list would pass whatever the manual said. */
function absent(names, text) {
  expect(names.length).toBeGreaterThan(10);
  const words = new Set(text.match(/[\w-]+/g));
  return names.filter((name) => !words.has(name));
}

const commandsOf = (parent, above = []) =>
  parent.commands.flatMap((command) => {
    const words = [...above, command.name()];
    return [{ usage: words.join(" "), options: command.options }, ...commandsOf(command, words)];
  });
const program = createProgram();
const commands = commandsOf(program);

it("lists every command", () => {
  const table = read("docs/reference/cli.md");
  expect(commands.filter(({ usage }) => !new RegExp(`\`${usage}[ \`]`).test(table))).toEqual([]);
});

it("names every flag, and no other", () => {
  const flags = [program, ...commands].flatMap(({ options }) => options.map(({ long }) => long));
  const pages = ["reference/cli", "guides/evaluation", "routing-accuracy"].map((name) =>
    read(`docs/${name}.md`),
  );
  expect(absent(flags, pages.join("\n"))).toEqual([]);
  expect(absent(found(pages[0], /(--[a-z][\w-]*)/g), [...flags, "--help"].join(" "))).toEqual([]);
});

it("lists every route, and no other", () => {
  const page = read("docs/reference/http-api.md");
  const table = page.slice(page.indexOf("| Route |"), page.indexOf("A list takes"));
  const paths = new Set(ROUTES.map(({ doc }) => doc.path.replace("{id}", ":id")));
  let previous = "";
  const listed = table.split("\n").flatMap((line) =>
    Array.from((line.split(" | ")[0] ?? "").matchAll(/`(?:[A-Z]+ )?(\/[^`?]*)[^`]*`/g), ([, path]) => {
      // A short path, such as `/retry`, takes the place of the end of the one before.
      previous = paths.has(path) || path.startsWith("/v1") ? path : previous.replace(/\/[^/]*$/, path);
      return previous;
    }),
  );
  expect(new Set(listed)).toEqual(paths);
});

it("names every option that a project can have", () => {
  const keysOf = (schema) =>
    typeof schema === "object" && schema !== null
      ? [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(keysOf)]
      : [];
  expect(absent(keysOf(JSON.parse(read("convoke.schema.json"))), codeIn(manual))).toEqual([]);
});

it("names every error code", () => {
  const source = textsIn("src", ".ts").join("\n");
  const thrown = found(source, /\b(?:refused?|failure|ConvokeError|Refusal|Stop)\(\s*"([a-z-]+)"/g);
  // A phrase has a code too, which users never see. A failure may share it, and then has its words beside it.
  const given = found(source, /code: "([a-z-]+)"/g).filter((code) => !(code in PHRASES));
  const worded = found(source, /code: "([a-z-]+)",\s*(?:\.\.\.worded|message)/g);
  // One is told only to a model, and the other only to an auction.
  const codes = [...thrown, ...given, ...worded].filter((code) => !["bad-call", "no-bid"].includes(code));
  const pages = ["errors", "http-api", "protocols"].map((name) => codeIn(read(`docs/reference/${name}.md`)));
  expect(absent(codes, pages.join("\n"))).toEqual([]);
});
