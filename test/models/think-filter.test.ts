import { agent } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, test } from "vitest";
import { textOfParts } from "../../src/core/model.js";
import { createThinkFilter, withReasoningApart } from "../../src/models/providers/think-filter.js";
import { runOnce } from "../support/apps.js";
import { serve } from "./harness.js";

function expectAnswer(text, answer, startsThinking, didStartThinking) {
  expect(textOfParts(withReasoningApart([{ type: "text", text }], startsThinking))).toBe(answer);
  for (let size = 1; size <= text.length; size++) {
    const shown = [];
    const filter = createThinkFilter(startsThinking, didStartThinking, (piece) => shown.push(piece));
    for (let at = 0; at < text.length; at += size) filter.push(text.slice(at, at + size));
    filter.end();
    expect(shown.join("")).toBe(answer);
  }
}

test.each([
  ["<think>a < b</think>\n\nIt is <b>so</b> <thi", undefined, "It is <b>so</b> <thi"],
  ["\n<thinking>hm</thinking>Cut at </think> once.", false, "Cut at </think> once."],
  ["<think>never ends </thi", undefined, ""],
  ["hm\n</think>\n\nHello", undefined, "Hello"],
  ["hm\r\n</think>\r\nHello", undefined, "Hello"],
  ["I should greet them.</think>Hello", undefined, "Hello"],
  ["hm </think> Hello", true, "Hello"],
  ["No thought after all", true, "No thought after all"],
  ["hm\n</think>\n\nHello", false, "hm\n</think>\n\nHello"],
])("%j gives the same answer stored and streamed, however it is split", (text, startsThinking, answer) => {
  expectAnswer(text, answer, startsThinking, true);
});

const ABOUT_TAGS = [
  "First split the reply at </think> and keep the rest.",
  "Models put reasoning between <think> and </think>, before the answer.",
  "Strip <think>.*?</think> from it. An open <think> hides nothing.",
  'Use text.split("</think>")[1].',
  "请在</think>处拆分，保留后半段。",
  "It ends with:\n```\n</think>\n```\nCut there.",
  "It looks like this:\n<think>\nreasoning\n</think>\nanswer",
  '{"note": "It is over.</think>"}',
  "The tag is </think>",
];

test.each(ABOUT_TAGS)("an answer that speaks of the tags is kept whole: %j", async (text) => {
  for (const didStartThinking of [false, true]) expectAnswer(text, text, undefined, didStartThinking);
  const helper = agent({ name: "helper", model: "m", instructions: "Help." });
  const { outcome } = await runOnce(helper, "How?", { models: { m: scriptedModel([text]) } });
  expect(outcome.output).toBe(text);
});

test("an answer that speaks of the tag does not hold back the next one's stream", async () => {
  const { call, shown } = await serve(ABOUT_TAGS[0]);
  await call({}, { onText: undefined });
  await call();
  expect(shown.length).toBeGreaterThan(1);
});

test("a tag on a line of its own is kept where the reasoning came in a field of its own", async () => {
  const text = "Cut at\n</think>\nand keep the rest.";
  const { call } = await serve({ reasoning: "Hm.", text });
  expect(textOfParts((await call()).reply.parts)).toBe(text);
});

test("reasoning in the text is kept as a part of its own", async () => {
  const { call } = await serve({ text: "<think>\nHm.\n</think>\n\nHello", calls: [{ name: "lookup" }] });
  expect((await call()).reply.parts).toMatchObject([
    { type: "reasoning", text: "Hm." },
    { type: "text", text: "Hello" },
    { type: "call" },
  ]);
});
