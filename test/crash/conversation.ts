import { agent, tool } from "convoke";
import { type ScriptedCall, scriptedModel } from "convoke/testing";
import type { Example } from "./examples.js";

/** Scripted. It answers from the conversation alone, so a call that is made again gets the same reply. */
function clerk({ messages }: ScriptedCall) {
  const call = (name: string, input: object) => ({ calls: [{ name, input }] });
  const { role, text } = messages.at(-1);
  if (role === "tool") return text.includes("withdrawn") ? call("refund", { cents: 10 }) : "Refunded.";
  if (text.includes("Only 10.")) return call("withdraw", { reason: "She wants less." });
  if (text.includes("Any news?")) return call("reply", { status: "nothing-asked", text: "Not yet." });
  return call("refund", { cents: 30 });
}

/** A refund is confirmed, asked after, replaced by a smaller one, confirmed again and approved. */
export const CONVERSATION: Omit<Example, "folder" | "title"> = {
  setUp() {
    const writes: unknown[] = [];
    const refund = tool({
      name: "refund",
      effect: "once",
      confirm: true,
      dedupe: () => "A1",
      run: (input) => `receipt-${writes.push(input)}`,
    });
    const desk = agent({ name: "desk", model: "clerk", tools: [refund] });
    return {
      config: { runs: [desk], models: { clerk: scriptedModel(clerk) } },
      writes,
      resultOf: () => (writes.length > 0 ? "receipt-1" : undefined),
    };
  },
  start: ["desk", "Refund 30.", { thread: "chat", requester: { id: "ann" } }],
  says: ["Yes.", "Any news?", "Only 10.", "Yes."],
};
