import { expect, test } from "vitest";
import { createThinkFilter } from "../../src/models/think-filter.js";

test.each([
  ["<think>a < b</think>\n\nIt is <b>so</b> <thi", false, "It is <b>so</b> <thi"],
  ["One <thinking>hm</thinking>two", false, "One two"],
  ["<think>never ends </thi", false, ""],
  ["Write `<think>` first", false, "Write `<think>` first"],
  ["hm</think>\nHello", true, "Hello"],
  ["No thought after all", true, "No thought after all"],
])("%j shows the same text however it is split", (text, startsThinking, answer) => {
  for (let size = 1; size <= text.length; size++) {
    const shown = [];
    const filter = createThinkFilter(startsThinking, (piece) => shown.push(piece));
    for (let at = 0; at < text.length; at += size) filter.push(text.slice(at, at + size));
    filter.end();
    expect(shown.join("")).toBe(answer);
  }
});
