import { rmSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { expectRefusal, printed } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";
import { desk } from "./desk.js";

describe("an ask, without a terminal", () => {
  it("exits 3 with a command that approves it, once, in the same store and tenant", async () => {
    const { cli, json, paste, effects } = desk();
    const where = ["--config", "convoke.yaml", "--store", "it's $HOME.db", "--tenant", "a b"];
    const waiting = await cli("run", "settle", "--id", "r1", ...where);
    expect([waiting.code, effects()]).toEqual([3, []]);
    const approve = printed(waiting.stdout, "Approve");
    expect((await paste(approve)).code).toBe(0);
    expectRefusal(await paste(approve), "already approved");
    expect(effects()).toEqual(["paid 500"]);
    const { value } = await json("show", "r1", "pay", ...where);
    expect(value.decisions).toMatchObject([{ verdict: "approved", by: userInfo().username }]);
  });

  it("is approved with edited arguments, once they are valid", async () => {
    const { cli, json, write, effects } = desk();
    await cli("run", "settle");
    const [{ id }] = (await json("inbox")).value;
    expectRefusal(await cli("approve", id, "--input", '{"cents":"ten"}'), "The edited input is not valid");
    write("edit.json", '{"cents":10}');
    expect((await json("approve", id, "--input", "edit.json")).value.output).toEqual({ paid: 10 });
    expect(effects()).toEqual(["paid 10"]);
    expect((await json("inbox")).value).toEqual([]);
  });

  it("is rejected with a reason, which show gives with who decided", async () => {
    const { cli, json, effects } = desk();
    const [{ id }] = (await json("run", "settle", "--id", "r1")).value.asks;
    expectRefusal(await cli("reject", id), "--reason");
    expect((await cli("reject", id, "--reason", "Too much.", "--by", "on-duty")).code).toBe(1);
    expect((await cli("show", "r1")).stdout).toContain("rejected by on-duty: Too much.");
    expect(effects()).toEqual([]);
  });

  it("is worded in Chinese with --language, as is the refusal of a second decision", async () => {
    const { cli, json } = desk();
    await cli("run", "settle");
    const [{ id, message }] = (await json("inbox", "--language", "zh")).value;
    expect(message).toMatch(/^允许执行“pay”吗？/);
    await cli("approve", id, "--by", "bo");
    expectRefusal(await cli("approve", id, "--language", "zh"), "bo 已批准事项");
  });

  it("carries an answer back to the agent that asked", async () => {
    const question = { calls: [{ name: "ask_requester", input: { question: "Which order?" } }] };
    const server = await startModelServer((_, index) => (index === 0 ? question : "Found it."));
    onTestFinished(server.close);
    const { cli, paste, write } = desk();
    write(".env", `MODEL_URL=${server.baseURL}`);
    const { stdout } = await cli("run", "clerk", "Where is it?", "--id", "r1");
    expect(stdout).toContain("[question] Which order?");
    const answered = await paste(printed(stdout, "Answer").replace("VALUE", "12345678901234567890123"));
    expect(answered).toMatchObject({ code: 0, stdout: "Found it.\n" });
    expect(JSON.stringify(server.requests[1].body)).toContain("12345678901234567890123");
    expect((await cli("show", "r1")).stdout).toMatch(/^clerk +done +\S+ m?s +30\b/m);
  });

  it("offers only the decisions that its kind takes", async () => {
    const { cli, paste } = desk();
    const { stdout } = await cli("run", "split", "a");
    expect(stdout).not.toContain(" approve ");
    const settled = await paste(printed(stdout, "Give the result"));
    expect(settled).toMatchObject({ code: 0, stdout: "VALUE\n", stderr: expect.stringContaining("Dissent") });
  });

  it("is recorded where there is only the store, and resumed where there is code", async () => {
    const { cli, json, write, dir, config, effects } = desk();
    const [{ id }] = (await json("run", "settle", "--store", "s.db")).value.asks;
    rmSync(join(dir, "convoke.yaml"));
    const recorded = await json("approve", id, "--store", "s.db");
    expect([recorded.code, recorded.value.status, effects()]).toEqual([0, "running", []]);
    write("convoke.yaml", config);
    expect((await cli("resume", "--store", "s.db")).code).toBe(0);
    expect(effects()).toEqual(["paid 500"]);
  });
});

describe("a waiting run", () => {
  it("goes on with the value of its signal", async () => {
    const { cli, paste } = desk();
    const { code, stdout } = await cli("run", "parcel");
    expect(code).toBe(3);
    const sent = await paste(`${printed(stdout, "Send")} '{"intact":true}'`);
    expect([sent.code, JSON.parse(sent.stdout)]).toEqual([0, { intact: true }]);
  });

  it("can be cancelled while its module is broken, and then exits 4", async () => {
    const { cli, json, write } = desk();
    await cli("run", "settle", "--id", "r1");
    write("functions.mjs", "throw new Error('Broken.')");
    expect(await json("cancel", "r1")).toMatchObject({ code: 0, value: { status: "cancelled", asks: [] } });
    write("convoke.yaml", "waits: { pause: { for: 1s } }");
    expect((await cli("resume", "r1")).code).toBe(4);
  });

  it("is listed by check --store when a deploy would block it", async () => {
    const { cli, json, write, config } = desk();
    await cli("run", "parcel", "--id", "r1", "--store", "s.db");
    expect((await cli("check", "--store", "s.db")).code).toBe(0);
    write("convoke.yaml", config.replace("parcel:", "renamed:"));
    const { code, value } = await json("check", "--store", "s.db");
    expect(value.stranded).toMatchObject([
      { id: "r1", reason: expect.stringContaining('"parcel" is not defined') },
    ]);
    expect(code).toBe(1);
    expect((await json("runs", "--store", "s.db")).value).toMatchObject([{ status: "waiting" }]);
  });
});
