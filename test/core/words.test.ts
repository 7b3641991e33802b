import { agent, panel, refuse, router, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { PHRASES } from "../../src/core/words/phrases.js";
import { inLanguage, languageAmong, say, worded } from "../../src/core/words/say.js";
import { runOnce } from "../support/apps.js";

// The names and the tools' own words are Chinese or one letter, so any English word left is the engine's.
const says = (name, run) => tool({ name, description: "示例", effect: "read", run });
const led = (members, more = {}) => team({ name: "t", lead: { model: "m" }, members, ...more });
const unsure = says("a", (_, { doubt }) => {
  doubt(0.1, "看不清");
  return "好";
});

it.each([
  ["approval", tool({ name: "a", description: "示例", effect: "once", approval: true, run: () => 1 })],
  ["plan-review", led([says("a", () => 1)], { review: true })],
  ["escalation", led([says("a", () => refuse("down", "停机"))])],
  ["doubt", led([unsure], { onDoubt: "ask" })],
  ["budget", agent({ name: "a", model: "m", limits: { tokens: 1 } })],
  ["deadlock", panel({ name: "p", members: [says("a", () => 1), says("b", () => 2)] })],
  ["routing", router({ name: "r", members: [says("a", () => 1), says("b", () => 2)] })],
])("words a real %s ask in either language, and shows no phrase", async (kind, runnable) => {
  const m = scriptedModel(({ schema }) =>
    schema ? { json: { goal: "目标", tasks: [{ task_id: "t1", assignee: "a" }] } } : "答复",
  );
  const { app, run, outcome } = await runOnce(runnable, "请求", { models: { m } });
  expect(outcome.asks).toMatchObject([{ kind, message: expect.stringMatching(/[a-z]{4}/) }]);
  expect(await app.asks()).toEqual(outcome.asks);

  const trace = await run.trace({ language: "zh" });
  expect(trace.asks[0].message.replace(/Token|plan-\d/g, "")).not.toMatch(/[a-z]{2}/i);
  expect(await app.asks({ language: "zh" })).toEqual(trace.asks);
  expect(await app.ask(trace.asks[0].id, { language: "zh" })).toEqual(trace.asks[0]);
  const raw = /"phrase"|"(reason|message|summary|doubt)":[[{]/;
  expect(JSON.stringify(trace).replaceAll("\\", "")).not.toMatch(raw);
});

it("fills each slot once, and leaves users' braces alone", () => {
  expect(say({ code: "rejected-by", by: "{reason}", reason: "$& {by}" }, "zh")).toBe(
    "{reason} 已驳回：$& {by}",
  );
});

it("shows a sentence stored by format 1 as it is", () => {
  const message = PHRASES.undecided[0];
  expect(inLanguage({ code: "expired", message }, "zh")).toEqual({ code: "expired", message });
});

it("shows a redacted message in place of its phrase", () => {
  const stored = { ...worded({ code: "stuck", name: "a", cause: "hunter2" }), message: "[secret]" };
  expect(inLanguage(stored, "zh")).toEqual({ message: "[secret]" });
});

it.each([
  [["zh_CN.UTF-8"], "zh"],
  [["fr", "ZH-TW", "en"], "zh"],
  [["en-GB", "zh"], "en"],
  [["fr"], "en"],
])("chooses from %j the language %s", (tags, language) => {
  expect(languageAmong(tags)).toBe(language);
});
