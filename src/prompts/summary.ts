import { textOf } from "../core/json.js";
import { textOfParts, userMessage } from "../core/model.js";
import type { ModelTask } from "../core/state.js";
import { dataBlock, headOf, type PromptBuilder } from "./builder.js";
import { type Conversation, DATA_RULE, faulty, paragraphs } from "./conversation.js";

const SUMMARISE =
  "Summarise the data in at most 150 words, in its own language. Keep ids, numbers, names and conclusions exact. Say what else it holds, so that a reader knows what to look up.";

/** The model call that summarises a value which is too long for a prompt. It sees only that value. */
export function summaryOf(task: ModelTask, builder: PromptBuilder): Conversation {
  const whole = textOf(task.input ?? null);
  const head = headOf(whole, builder.budget * builder.share * 0.8);
  const partial = head.length < whole.length ? `(Of its first ${head.length} characters.) ` : "";
  return {
    system: builder.note("instructions", [], paragraphs(SUMMARISE, DATA_RULE)),
    messages: [userMessage(builder.note("input", [task.owner.path], dataBlock("source", head)))],
    tools: [],
    streams: false,
    async read(reply) {
      const text = textOfParts(reply.parts).trim();
      return text === ""
        ? faulty("It was empty.")
        : { reading: { kind: "result", status: "done" }, value: partial + text };
    },
  };
}
