import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { expectRefusal, printed } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";
import { desk } from "./desk.js";

describe("run", () => {
  it("prints the answer alone on standard output, and a plain line for each task on standard error", async () => {
    const done = await desk().cli("run", "many", "--input", '["a"]', "--id", "r1");
    expect(JSON.parse(done.stdout)).toEqual({ last: "a" });
    expect(done.stderr).toMatch(/^done +many\/items \(echo\) +\d/m);
    expect(done.stderr).not.toContain("\x1b");
    expect(done.code).toBe(0);
  });

  it("takes TEXT as text, unless the schema takes no text", async () => {
    const { json } = desk();
    expect((await json("run", "echo", '{"n":5}')).value.output).toBe('{"n":5}');
    expect((await json("run", "typed", '{"n":5}')).value.output).toEqual({ n: 5 });
    expect((await json("run", "typed")).value.output).toEqual({ n: 1 });
  });

  it("reads JSON or text from standard input", async () => {
    const { start } = desk();
    const piped = async (input) => (await start(["run", "echo", "--input", "-"], { input }).ended).stdout;
    expect(JSON.parse(await piped('{"n": 5}\n'))).toEqual({ n: 5 });
    expect(await piped("水壶漏水。\n")).toBe("水壶漏水。\n");
  });

  it("takes the common options before the command too", async () => {
    const { cli, dir } = desk();
    const { stdout } = await cli("--json", "--store", "other.db", "run", "echo", "hi");
    expect(JSON.parse(stdout)).toMatchObject({ status: "done", output: "hi", asks: [] });
    expect(existsSync(join(dir, "other.db"))).toBe(true);
  });

  it("gives the same run for the same id, and refuses another input", async () => {
    const { cli, write, effects } = desk();
    write("released", "");
    await cli("run", "held", "a", "--id", "same");
    expect((await cli("run", "held", "a", "--id", "same")).stdout).toBe("released\n");
    expectRefusal(await cli("run", "held", "b", "--id", "same"), "started with something else");
    expect(effects()).toEqual(["held"]);
  });

  it("carries the tenant, the requester and their scopes", async () => {
    const { cli, json } = desk();
    const { value } = await json(
      "run",
      "whoami",
      "--tenant",
      "acme",
      "--requester",
      "u1",
      "--scopes",
      "orders, x",
    );
    expect(value.output).toEqual({
      tenant: "acme",
      requester: { id: "u1", scopes: ["orders", "x"], timeZone: expect.any(String) },
    });
    expectRefusal(await cli("run", "whoami", "--requester", "u1"), "needs orders");
    expectRefusal(await cli("run", "whoami", "--scopes", "orders"), "Add --requester");
  });

  it("exits 1 on a failure, with a retry command that finishes the run", async () => {
    const { cli, write, paste } = desk();
    const failed = await cli("run", "flaky", "--id=-odd 'id'");
    expect(failed).toMatchObject({ code: 1, stdout: "" });
    expect(failed.stderr).toContain("The shop is down.");
    write("mended", "");
    expect(await paste(printed(failed.stderr, "Retry"))).toMatchObject({ code: 0, stdout: "mended\n" });
  });

  it.each([
    ["--tokens", "10"],
    ["--usd", "0.001"],
  ])("waits for a person when %s %s is too little for a call", async (...limit) => {
    const { code, value } = await desk().json("run", "clerk", "hi", ...limit);
    expect([code, value.asks[0].kind]).toEqual([3, "budget"]);
  });

  it("says what is doubtful about an answer", async () => {
    const { stdout, stderr } = await desk().cli("run", "guess");
    expect(stdout).toBe("7\n");
    expect(stderr).toMatch(/^Doubts +guess \(0\.3\): A blurred scan\./m);
  });
});

describe("plan", () => {
  it("runs nothing and stores nothing, and prints what run --plan takes", async () => {
    const { cli, json, write, dir } = desk();
    const { stdout, code } = await cli("plan", "settle");
    expect(code).toBe(0);
    expect(existsSync(join(dir, ".convoke"))).toBe(false);
    write("plan.json", stdout.replace('"$price.cents"', "7").replace('"$price"', '{"cents":7}'));
    expect((await json("run", "settle", "--plan", "plan.json")).value.asks[0].input).toEqual({ cents: 7 });
  });

  it("prints a lead's plan, and exits 1 when the lead makes none", async () => {
    const plan = { tasks: [{ task_id: "t1", assignee: "price", input: {} }], returns: "t1" };
    const server = await startModelServer((_, index) => (index === 0 ? { json: plan } : "No."));
    onTestFinished(server.close);
    const { json, write } = desk();
    write(".env", `MODEL_URL=${server.baseURL}`);
    expect((await json("plan", "led", "How much?")).value).toMatchObject(plan);
    expect(await json("plan", "led", "How much?")).toMatchObject({
      code: 1,
      value: { error: { code: "bad-plan" } },
    });
  });
});

describe("what is refused before anything runs", () => {
  it.each([
    [["run", "ecko"], 'Did you mean "echo"?'],
    [["run"], "Name what to run: echo, typed"],
    [["run", "typed", '{"n":"five"}'], 'The input of "typed" is not valid'],
    [["run", "typed", '{"n":5,}'], "The value:1:8  This is not valid JSON"],
    [["run", "typed", "--input", "nowhere.json"], "nowhere.json cannot be read: there is no such file."],
    [["run", "led", "--plan", '{"tasks":[{"task_id":"t1","assignee":"prise"}]}'], 'Did you mean "price"?'],
    [["run", "echo", "--tokens", "lots"], "Give a whole number"],
    [["run", "echo", "--store", "convoke.yaml"], "Name a Convoke store"],
    [["run", "echo", "hi", "--input", "-"], "not both"],
    [["plan", "echo"], "Only a team makes a plan"],
    [["rnu"], "Did you mean run?"],
  ])("%j", async (args, message) => {
    const result = await desk().json(...args);
    expectRefusal(result, message);
    expect(result.value).toEqual({
      error: { code: expect.any(String), message: expect.stringContaining(message) },
    });
  });

  it("stops reading an input at 10 MB, though it never ends", async () => {
    const { child, ended } = desk().start(["run", "echo", "--input", "-"], { input: null });
    child.stdin.write(Buffer.alloc(11 * 1024 * 1024, "x"));
    expectRefusal(await ended, "over the limit of 10 MB");
  });
});
