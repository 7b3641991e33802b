import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { tempStore } from "../support/apps.js";

const read = (path) => readFileSync(path, "utf8");
const examples = readdirSync("examples").map((name) => join("examples", name));
const pages = [".", "docs", ...examples].flatMap((dir) =>
  readdirSync(dir)
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(dir, name)),
);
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

describe("the tutorial", () => {
  const run = (file) =>
    promisify(execFile)(process.execPath, ["--import", "tsx", `examples/manual/${file}`], {
      env: { ...process.env, STORE: tempStore() },
    });

  it("shows these files as they are", () => {
    const shown = [...read("docs/tutorial.md").matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code);
    expect(shown).toEqual(
      ["refunds.ts", "run.ts", "convoke.config.ts", "desk-test.ts"].map((file) =>
        read(`examples/manual/${file}`),
      ),
    );
  });

  it("waits for its approval, and then pays", async () => {
    expect((await run("run.ts")).stdout).toBe("waiting\ndone\n");
  });

  it("passes its own test", async () => {
    expect((await run("desk-test.ts")).stderr).toBe("");
  });
});
