import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { expectRefusal, printed, project } from "../support/cli.js";

describe.each([
  ["convoke.config.ts", [], /^\/\/ (?=const desk| {2}|\}\);)/gm],
  ["convoke.yaml", ["--yaml"], /# (?=desk:| {2})/g],
])("init, writing %s", (config, flags, commentedOut) => {
  it("failure 31: prints a next command that completes, in a folder with spaces and a Chinese name", async () => {
    const { cli, paste } = project({}, "我的 项目");
    const { stdout } = await cli("init", "售后 #1 100%", ...flags);
    const { code, stdout: answer } = await paste(printed(stdout, "Next"));
    expect([code, JSON.parse(answer)]).toEqual([0, { item: "kettle", receipt: "A-17: $39.00 refunded" }]);
  });

  it("has comments that are true: a large refund waits, and the led team needs only its key", async () => {
    const { cli, start, write, dir } = project();
    await cli("init", ...flags);
    expect((await cli("run", '{"orderId":"A-18"}')).code).toBe(3);
    const text = readFileSync(join(dir, config), "utf8");
    write(config, text.replace(commentedOut, "").replace("runs: [returns]", "runs: [returns, desk]"));
    const check = () => start(["check"], { env: { DEEPSEEK_API_KEY: undefined } }).ended;
    expectRefusal(await check(), "Set the environment variable DEEPSEEK_API_KEY");
    write(".env", "DEEPSEEK_API_KEY=not-a-real-key");
    expect((await check()).code).toBe(0);
  });
});

describe("init never overwrites", () => {
  it.each(["convoke.config.mjs", "functions.mjs"])("and writes nothing beside %s", async (name) => {
    const { cli, dir } = project({ [name]: "// mine" });
    expectRefusal(await cli("init", "--yaml"), `${name} exists`);
    expect(readdirSync(dir)).toEqual([name]);
  });

  it("a .gitignore", async () => {
    const { cli, dir } = project({ ".gitignore": "mine" });
    expect((await cli("init")).code).toBe(0);
    expect(readFileSync(join(dir, ".gitignore"), "utf8")).toBe("mine");
  });
});
