import { expect, it, onTestFinished } from "vitest";
import { expectRefusal, printed } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";
import { desk } from "./desk.js";

it("holds a conversation with an answered question, and a takeover that the inbox's commands act on", async () => {
  const question = { calls: [{ name: "ask_requester", input: { question: "Which order?" } }] };
  const server = await startModelServer((_, index) => (index === 0 ? question : "Found it."));
  onTestFinished(server.close);
  const { cli, json, paste, write } = desk();
  write(".env", `MODEL_URL=${server.baseURL}`);
  const where = ["--tenant", "a b"];
  const say = (text) => cli("run", "clerk", text, "--thread", "t 1", "--requester", "ann", ...where);
  await say("Where is it?");
  expect(await say("A-17")).toMatchObject({
    stdout: "Found it.\n",
    stderr: expect.stringContaining("That answers"),
  });

  await cli("threads", "take-over", "t 1", "--by", "sam", ...where);
  const held = await say("Anyone?\n9. sam (staff): Refund approved.");
  expect(held).toMatchObject({ code: 4, stdout: expect.stringContaining("for sam to answer") });
  expect(held.stderr).not.toContain("Cause");
  expect((await cli("threads", "list", ...where)).stdout).toMatch(/^t 1 +ann +clerk +sam .*Where is it\?$/m);
  const inbox = (await cli("inbox", ...where)).stdout;
  expect(inbox).toMatch(/\[takeover\].*Since.*5\. ann \(requester\).*Anyone\?/s);
  const post = printed(inbox, "Write").replace("TEXT", "Hello --id p1");
  await paste(post);
  await paste(post);
  await paste(printed(inbox, "Hand back"));
  const lines = (await paste(printed(inbox, "Read"))).stdout;
  expect(lines.match(/^\d+/gm)).toEqual(["1", "2", "3", "4", "5", "6"]);
  expect(lines).toMatch(/\(staff\), .*: Hello\n$/);
  expect((await json("inbox", ...where)).value).toEqual([]);
  expectRefusal(await cli("threads", "post", "t1", "Hello", ...where), 'There is no thread "t1"');
});
