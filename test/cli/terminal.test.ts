import { describe, expect, it, onTestFinished } from "vitest";
import { BIN, launch } from "../support/cli.js";
import { chunk, startModelServer } from "../support/model-server.js";
import { desk } from "./desk.js";

const [UP, ENTER, CTRL_C] = ["\x1b[A", "\r", "\x03"];

/** Runs the command on a real pseudo-terminal, which util-linux's `script` provides. */
function onTerminal(dir: string, args: string) {
  const command = `stty rows 20 cols 70; exec "$NODE" "$BIN" ${args}`;
  const env = { NODE: process.execPath, BIN, TERM: "xterm", SHELL: "/bin/sh" };
  const terminal = launch(dir, "script", ["-qec", command, "/dev/null"], { env, input: null });
  return {
    ...terminal,
    async type(when: string, keys: string) {
      await terminal.shows(when);
      terminal.seen.stdout = "";
      terminal.child.stdin.write(keys);
    },
  };
}

describe.runIf(process.platform === "linux")("on a terminal", () => {
  it("asks on the spot, and goes on once approved", async () => {
    const { dir, effects } = desk();
    const { type, ended } = onTerminal(dir, "run settle");
    await type("Decide later", UP + UP + UP + ENTER);
    expect((await ended).code).toBe(0);
    expect(effects()).toEqual(["paid 500"]);
  });

  it("takes a reason for a rejection", async () => {
    const { dir, effects } = desk();
    const { type, ended } = onTerminal(dir, "run settle");
    await type("Decide later", UP + ENTER);
    await type("Why?", `太贵了${ENTER}`);
    expect(await ended).toMatchObject({ code: 1, stdout: expect.stringMatching(/Rejected by .*: 太贵了/) });
    expect(effects()).toEqual([]);
  });

  it.each([
    ["a bare Enter", ENTER],
    ["Ctrl-C", CTRL_C],
  ])("leaves the ask open on %s", async (_, key) => {
    const { dir, effects } = desk();
    const { type, ended } = onTerminal(dir, "run settle");
    await type("Decide later", key);
    expect(await ended).toMatchObject({ code: 3, stdout: expect.stringContaining(" approve ") });
    expect(effects()).toEqual([]);
  });

  it("shows a model's text while it is still being written", async () => {
    const server = await startModelServer(() => ({
      events: [chunk({ content: "So far so good" })],
      after: "hang",
    }));
    onTestFinished(server.close);
    const { dir, write } = desk();
    write(".env", `MODEL_URL=${server.baseURL}`);
    const { shows, ended } = onTerminal(dir, "run clerk hi");
    await shows("So far so good");
    await server.close();
    expect((await ended).code).toBe(1);
  });

  it("draws no frame taller than the window", async () => {
    const { dir, write } = desk();
    write("items.json", JSON.stringify(Array.from({ length: 300 }, () => "包裹".repeat(50))));
    const { stdout } = await onTerminal(dir, "run many --input items.json").ended;
    const frames = stdout.split("\x1b[?7l").slice(1);
    const heights = frames.map((frame) => frame.split("\x1b[?7h")[0].split("\n").length - 1);
    expect(Math.max(...heights)).toBe(18);
    expect(frames.at(-1)).toContain("300/300");
  });
});
