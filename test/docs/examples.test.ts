import { symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, it } from "vitest";
import { tempStore } from "../support/apps.js";
import { BIN, launch, project, ROOT } from "../support/cli.js";
import { blocksIn, pagesIn, read } from "./pages.js";

const run = (file) =>
  launch(ROOT, process.execPath, ["--import", "tsx", `examples/manual/${file}`], {
    env: { STORE: tempStore(), FORCE_COLOR: undefined },
  }).ended;

it.each(pagesIn("docs/guides"))("the program in %s prints what the page shows", async (page) => {
  const [stdout] = blocksIn(page, "text");
  expect(await run(`guides/${basename(page, ".md")}.ts`)).toEqual({ code: 0, stdout, stderr: "" });
});

describe("the released tutorial", () => {
  it("waits for its approval, and then pays", async () => {
    expect(await run("run.ts")).toEqual({ code: 0, stdout: "waiting\ndone\n", stderr: "" });
  });

  it("passes its own test", async () => {
    expect(await run("desk-test.ts")).toEqual({ code: 0, stdout: "", stderr: "" });
  });
});

describe("the crash example", () => {
  /** It is new in every run. */
  const ASK = /(?<=Ask +)\S+/;
  const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  /** On a line of its own, "…" stands for any number of lines. Elsewhere it stands for part of one. */
  const patternOf = (shown) =>
    new RegExp(`^${literally(shown).replace(/^…\n/gm, "(?:.*\n)*").replaceAll("…", ".*")}$`);

  /** What a terminal shows for a command, with the shell's word for a process that was killed. */
  async function typed(dir, command) {
    const script = `convoke() { exec "$NODE" "$BIN" "$@"; }; exec 2>&1; ${command}`;
    const { child, ended } = launch(dir, "sh", ["-c", script], {
      env: { NODE: process.execPath, BIN, LC_ALL: "C" },
    });
    const { stdout } = await ended;
    return child.signalCode === "SIGKILL" ? `${stdout}Killed\n` : stdout;
  }

  it.each(["README.md", "README.zh-CN.md", "examples/crash/README.md"])("goes as %s shows", async (page) => {
    const { dir } = project({ "convoke.config.ts": read("examples/crash/convoke.config.ts") });
    symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
    const [session] = blocksIn(page, "console");
    const [shownAsk] = ASK.exec(session);
    let ask = shownAsk;
    for (const step of session.split(/^\$ /m).slice(1)) {
      const [command, ...shown] = step.split("\n");
      const output = await typed(dir, command.replace(shownAsk, ask));
      ask = ASK.exec(output)?.[0] ?? ask;
      expect(output.replaceAll(ask, shownAsk), command).toMatch(patternOf(shown.join("\n")));
    }
    expect(read(join(dir, "bank.log"))).toBe("R-1 paid 4900 cents\n");
  });
});
