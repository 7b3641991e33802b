import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { blocksIn, pagesIn, read } from "./pages.js";

const manual = pagesIn("docs");
const pages = [
  ...readdirSync(".").filter((name) => name.endsWith(".md")),
  ...manual,
  ...pagesIn("examples"),
  "bench/peers/README.md",
  "console/README.md",
  "llms.txt",
];
const slug = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} -]/gu, "")
    .replaceAll(" ", "-");

it.each(pages)("every link in %s leads somewhere", (page) => {
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    if (!existsSync(target)) return true;
    return (
      anchor && ![...read(target).matchAll(/^#+ (.*)$/gm)].some(([, heading]) => slug(heading) === anchor)
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

it("imports only what the package exports", async () => {
  const imports = [
    ...pages
      .map(read)
      .join("\n")
      .matchAll(/^import \{ (.*) \} from "convoke(\/\w+)?";/gm),
  ];
  expect(imports.length).toBeGreaterThan(0);
  for (const [, names, entry = ""] of imports) {
    const exported = Object.keys(await import(resolve(`src${entry}/index.ts`)));
    expect(exported).toEqual(
      expect.arrayContaining(names.split(", ").filter((name) => !name.startsWith("type "))),
    );
  }
});

it.each(["README.md", "README.zh-CN.md", "llms.txt"])("%s lists every page of the manual", (index) => {
  // One tutorial will do, and each links to the other.
  const own = index === "llms.txt" ? manual : manual.filter((page) => !page.startsWith("docs/tutorial"));
  expect(own.filter((page) => !read(index).includes(`](${page})`))).toEqual([]);
});

it.each(pages)("every table in %s has a header", (page) => {
  const tables = read(page).match(/(^\|.*\n)+/gm) ?? [];
  expect(tables.filter((table) => !/^.*\n\|[-:| ]+\n/.test(table))).toEqual([]);
});

it("has every page that the source names", () => {
  const sources = ["src", "console/src", "templates", "checks"].flatMap((folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => read(join(entry.parentPath, entry.name))),
  );
  const named = sources.join("\n").match(/\bdocs\/[\w/.-]+\.md/g);
  expect(named.filter((page) => !manual.includes(page))).toEqual([]);
});

it.each(pagesIn("docs/guides"))("%s opens with its program, as the file has it", (page) => {
  const program = read(`examples/manual/guides/${basename(page, ".md")}.ts`);
  const [opening] = read(page).split(/^## /m);
  expect(opening).toContain(`\`\`\`ts\n${program}\`\`\`\n\n\`\`\`text\n`);
});

describe("the tutorial", () => {
  it.each(["docs/tutorial.md", "docs/tutorial.zh-CN.md"])("%s shows these files as they are", (page) => {
    expect(blocksIn(page, "ts")).toEqual(
      ["refunds.ts", "run.ts", "convoke.config.ts", "desk-test.ts"].map((file) =>
        read(`examples/manual/${file}`),
      ),
    );
  });

  it("gives the same commands in both languages", () => {
    const commandsIn = (page) => blocksIn(page, "sh").map((block) => block.replace(/ +# .*/g, ""));
    expect(commandsIn("docs/tutorial.zh-CN.md")).toEqual(commandsIn("docs/tutorial.md"));
  });
});
