import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { expectRefusal, project } from "../support/cli.js";

const GOOD = "Answer refund or track. Money back means refund.";
const WORSE = "Answer refund or track.";

/** Its scripted model knows what "money back" means only while its prompt says so. */
const config = (instructions) => `
import { agent, flow, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
const m = scriptedModel(({ system, messages }) => {
  const words = system.includes("Money back") ? /refund|money back/ : /refund/;
  return words.test(messages[0].text) ? "refund" : "track";
});
const triage = flow({ name: "triage" })
  .step("sort", agent({ name: "sorter", model: "m", instructions: ${JSON.stringify(instructions)} }))
  .step("file", tool({ name: "file", effect: "idempotent", run: (kind) => "filed " + kind }), { needs: ["sort"] })
  .returns("sort");
export default { models: { m }, runs: [triage] };`;

const SUITE = `cases:
  - { id: plain, input: I want a refund, expect: { output: refund } }
  - { id: money-back, input: I want my money back, expect: { output: refund } }
  - { id: parcel, input: Where is it?, expect: { output: track } }
`;

it("fails when a prompt is made worse, names the cases, and keeps the baseline", async () => {
  const { cli, write, dir } = project({ "convoke.config.mjs": config(GOOD), "suite.yaml": SUITE });
  const read = (name) => readFileSync(join(dir, name), "utf8");
  expect((await cli("eval", "suite.yaml", "--save", "base.json")).code).toBe(0);
  const saved = read("base.json");
  write("convoke.config.mjs", config(WORSE));
  const worse = await cli(
    ..."eval suite.yaml --baseline base.json --save base.json --junit out/j.xml".split(" "),
  );
  expect(worse.code).toBe(1);
  expect(worse.stdout.match(/REGRESSED.*/g)).toEqual(["REGRESSED money-back: 100.0% to 0.0%"]);
  expect(worse.stdout).toMatch(/expected "refund", got "track"[\s\S]*Prompts that changed: sorter/);
  expect(worse.stderr).toContain("3/3");
  expect(read("out/j.xml")).toMatch(/failures="1"[\s\S]*name="money-back" time="[\d.]+"><failure/);
  expect(read("base.json")).toBe(saved);
});

it("makes a run a case, replays it, says where it diverges, and forks it", async () => {
  const { cli, json, write } = project({ "convoke.config.mjs": config(GOOD) });
  await cli("run", "triage", "I want my money back", "--id", "r1");
  write("cases.jsonl", `${(await cli("case", "r1")).stdout}{"id":"unrecorded"}\n`);
  const same = await json("eval", "cases.jsonl", "--replay");
  expect(same).toMatchObject({
    code: 0,
    value: { metrics: { cases: 1, tokens: 0 }, skipped: ["unrecorded"] },
  });
  write("convoke.config.mjs", config(WORSE));
  const changed = await cli("eval", "cases.jsonl", "--replay");
  expect([changed.code, changed.stdout]).toEqual([
    1,
    expect.stringContaining("diverged at triage/sort/turn-1"),
  ]);
  const fork = await json("fork", "r1", "--from", "sort");
  expect(fork).toMatchObject({ code: 3, value: { asks: [{ subject: "file", input: "track" }] } });
}, 180_000);

it.each([
  ["s.yaml", "cases:\n  - id: a\n    expcet: {}\n", /s\.yaml:3:5 .*Did you mean "expect"/],
  ["s.jsonl", '// exported\n{"id":"a"}', /s\.jsonl:1:1 .*a comment/],
  ["s.yaml", "", /The suite must be a mapping/],
  ["s.yaml", "cases:\r  - id: a\r    expct: {}\r", /s\.yaml:3:5 .*"expect"/],
  ["s.jsonl", '{"id":"a"}\n\n{"id":"b",}\n', /s\.jsonl:3:11 .*not valid JSON/],
])("gives a fault in %s its place", async (name, text, message) => {
  const { cli } = project({ "convoke.config.mjs": config(GOOD), [name]: text });
  expectRefusal(await cli("eval", name), message);
});
