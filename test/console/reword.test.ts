import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { agent, panel, refuse, router, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { reword } from "../../console/src/i18n/engine.js";
import { ENGINE_ZH } from "../../console/src/i18n/engine-zh.js";
import { runOnce } from "../support/apps.js";

describe("the engine's sentences in Chinese", () => {
  it("are still worded so in the engine", () => {
    const source = readdirSync("src", { recursive: true })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => readFileSync(join("src", file), "utf8"))
      .join("\n");
    const pieces = ENGINE_ZH.flatMap(([english]) => english.split(/\{\d\}|\|/));
    expect(pieces.filter((piece) => !source.includes(piece))).toEqual([]);
  });

  it("each get their own translation, with what varies in its place", () => {
    const filled = (text) => text.replaceAll("|", "").replace(/\{(\d)\}/g, (_, n) => `$&.${n}`);
    for (const [english, chinese] of ENGINE_ZH) {
      expect.soft(reword(`${filled(english)} And more.`, "zh-CN")).toBe(`${filled(chinese)}And more.`);
      expect.soft(reword(filled(english), "en")).toBe(filled(english));
    }
  });

  // The names and the tools' own words are Chinese or one letter, so any English word left is the engine's.
  const says = (name, run) => tool({ name, description: "示例", effect: "read", run });
  const led = (members, more = {}) => team({ name: "t", lead: { model: "m" }, members, ...more });
  const unsure = says("a", (_, { doubt }) => {
    doubt(0.1, "看不清");
    return "好";
  });
  it.each([
    ["plan-review", led([says("a", () => 1)], { review: true })],
    ["escalation", led([says("a", () => refuse("down", "停机"))])],
    ["doubt", led([unsure], { onDoubt: "ask" })],
    ["budget", agent({ name: "a", model: "m", limits: { tokens: 1 } })],
    ["deadlock", panel({ name: "p", members: [says("a", () => 1), says("b", () => 2)] })],
    ["routing", router({ name: "r", members: [says("a", () => 1), says("b", () => 2)] })],
  ])("cover a real %s ask", async (kind, runnable) => {
    const m = scriptedModel(({ schema }) =>
      schema ? { json: { goal: "目标", tasks: [{ task_id: "t1", assignee: "a" }] } } : "答复",
    );
    const { outcome } = await runOnce(runnable, "请求", { models: { m } });
    expect(outcome.asks).toMatchObject([{ kind }]);
    expect(reword(outcome.asks[0].message, "zh-CN").replace(/Token|plan-\d/g, "")).not.toMatch(/[a-z]{2}/i);
  });
});
