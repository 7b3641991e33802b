import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { BIN, expectRefusal, launch, project } from "../support/cli.js";

const IMPORT = 'import { agent, defineConfig, tool } from "convoke";';
const HELLO = 'tool({ name: "hello", effect: "read", run: () => process.env.GREETING ?? "你好" })';
const config = (extra = "") => `${IMPORT}\nexport default defineConfig({ runs: [${HELLO}], ${extra} });\n`;
const utf16 = (text: string) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le");

describe("a config in code", () => {
  it.each(["ts", "mts", "mjs", "js"])("runs as .%s with no copy of the package beside it", async (ending) => {
    const { cli } = project({ [`convoke.config.${ending}`]: config() });
    expect(await cli("run")).toMatchObject({ code: 0, stdout: "你好\n" });
  });

  it.each(["ts", "mjs"])(
    "runs as .%s, with its .env, when PowerShell saved both as UTF-16",
    async (ending) => {
      const { cli } = project({
        [`convoke.config.${ending}`]: utf16(config()),
        ".env": utf16("GREETING=早上好\n"),
      });
      expect((await cli("run")).stdout).toBe("早上好\n");
    },
  );

  it("lets the environment win over .env", async () => {
    const { start } = project({ "convoke.config.mjs": config(), ".env": "GREETING=file" });
    expect((await start(["run"], { env: { GREETING: "shell" } }).ended).stdout).toBe("shell\n");
  });

  it("is found from a folder beneath it, and keeps its store beside itself", async () => {
    const { dir } = project({ "convoke.config.mjs": config('store: "data/my.db"'), "deep/er/.keep": "" });
    await launch(join(dir, "deep/er"), process.execPath, [BIN, "run"]).ended;
    expect(existsSync(join(dir, "data/my.db"))).toBe(true);
  });

  it("failure 5: two things with one name are refused at start, naming both", async () => {
    const runs = `${HELLO}, agent({ name: "hello", model: "ollama/any" })`;
    const { cli } = project({ "convoke.config.mjs": `${IMPORT}\nexport default { runs: [${runs}] };` });
    expectRefusal(
      await cli("run", "hello"),
      /^convoke\.config\.mjs {2}Two things are named "hello": the tool .* the agent/,
    );
  });

  it("is not chosen for you when a folder has two", async () => {
    const { cli } = project({ "convoke.config.mjs": config(), "convoke.yaml": "" });
    expectRefusal(await cli("check"), "convoke.config.mjs and convoke.yaml");
    expect((await cli("check", "--config", "convoke.config.mjs")).code).toBe(0);
  });
});

describe.each(["ts", "mjs"])("a .%s config that cannot be loaded", (ending) => {
  const name = `convoke.config.${ending}`;
  it.each([
    ["a syntax error", "\nconst a = ;", `${name}:2  `],
    ["a throw", '\n\nthrow new Error("No database.");', `${name}:3  No database.`],
    [
      "a bad option",
      `${IMPORT}\ntool({ name: "a", efect: "read" });`,
      `${name}:2  tool "a" has the unknown option "efect"`,
    ],
    ["a syntax error in a file it imports", `import "./坏 part.${ending}";`, `坏 part.${ending}:2  `],
    ["a package that is missing", 'import "no-such-package";', "no-such-package"],
    ["no default export", "export const runs = [];", `${name}  Its default export must be the config`],
  ])("gives the place and cause of %s", async (_, source, message) => {
    const { cli } = project({ [name]: source, [`坏 part.${ending}`]: "export const a = 1;\nlet let let;" });
    expectRefusal(await cli("check"), message);
  });
});

it("a config that never finishes loading does not pass check", async () => {
  const { cli } = project({ "convoke.config.mjs": "await new Promise(() => {});" });
  expect(await cli("check")).toMatchObject({ code: 1, stderr: expect.stringContaining("never settle") });
});
