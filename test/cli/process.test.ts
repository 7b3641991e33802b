import { describe, expect, it, onTestFinished, vi } from "vitest";
import { printed } from "../support/cli.js";
import { desk } from "./desk.js";

async function holding(...args: string[]) {
  const files = desk();
  const running = files.start(["run", "slow", "--id", "r1", ...args]);
  await running.shows("holding");
  return { ...files, ...running };
}

describe("stopping", () => {
  it.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const)(
    "%s lets the call in flight land, starts no more, and says how to resume",
    async (signal, code) => {
      const { child, shows, ended, write, json, paste, effects } = await holding();
      child.kill(signal);
      await shows("Stopping");
      write("released", "");
      const stopped = await ended;
      expect(stopped.code).toBe(code);
      expect((await json("show", "r1")).value).toMatchObject({ status: "running", asks: [] });
      expect(await paste(printed(stopped.stderr, "To continue"))).toMatchObject({
        code: 0,
        stdout: "released\n",
      });
      expect(effects()).toEqual(["held"]);
    },
  );

  it("a second Ctrl-C exits with the call still in flight", async () => {
    const { child, ended, json } = await holding();
    const presses = setInterval(() => child.kill("SIGINT"), 100);
    onTestFinished(() => clearInterval(presses));
    expect((await ended).code).toBe(130);
    const { value } = await json("show", "r1", "first");
    expect(value).toMatchObject({ status: "running", attempts: 1 });
  });

  it("after kill -9, resume asks what became of the write, in the run's own tenant", async () => {
    const { child, ended, cli, paste, effects } = await holding("--tenant", "acme");
    child.kill("SIGKILL");
    await ended;
    const { code, stdout } = await cli("resume");
    expect(code).toBe(3);
    expect(stdout).toContain("[outcome-unknown]");
    expect(await paste(printed(stdout, "Record its result"))).toMatchObject({ code: 0, stdout: "VALUE\n" });
    expect(effects()).toEqual(["held"]);
  });

  it("run also takes up another run that was cut off", async () => {
    const { child, shows, ended, write, start, json } = await holding();
    child.kill("SIGTERM");
    await shows("Stopping");
    write("released", "");
    await ended;
    const other = start(["run", "pause"]);
    await vi.waitFor(async () => expect((await json("show", "r1")).value.status).toBe("done"), {
      timeout: 40_000,
    });
    other.child.kill();
  });
});

describe("the process", () => {
  it("ends with all its output written, and only that, though a tool logged and left a timer", async () => {
    const { code, value, stderr } = await desk().json("run", "noisy");
    expect([code, value.output.length]).toEqual([0, 2_000_000]);
    expect(stderr).toContain("a log line\na raw line\n");
  });

  it("is quiet when its reader has gone", async () => {
    const { child, ended } = desk().start(["run", "noisy"]);
    child.stdout.destroy();
    const { code, stderr } = await ended;
    expect(code).toBe(0);
    expect(stderr).toMatch(/is done[^\n]*\n$/);
  });

  it("gives the place of a stray error in a tool, and no stack trace", async () => {
    const { code, stderr } = await desk().cli("run", "stray");
    expect(stderr).toMatch(/^functions\.mjs:\d+ {2}Unexpected error: Stray\./m);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(code).toBe(1);
  });

  it("lets no control sequence through, and keeps JSON exact", async () => {
    const text = "a\x1b[2Jb\x1b]0;title\x07c\x9b1md\re\u202Ef";
    const { cli, json } = desk();
    const results = [
      await cli("run", "echo", text, "--id", "r1"),
      await cli("runs"),
      await cli("show", "r1"),
    ];
    const exact = await json("show", "r1");
    expect(results[0].stdout).toBe("abcdef\n");
    expect(exact.value.output).toBe(text);
    for (const { stdout, stderr } of [...results, exact])
      expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202E/u);
  });
});
