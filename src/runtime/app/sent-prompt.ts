import { sentDigestOf } from "../../core/kinds/model/index.js";
import { flattened } from "../../core/model.js";
import type { ModelTask } from "../../core/state.js";
import { digestOfPrompt, promptOf, textOfPrompt } from "../../prompts/prompt.js";
import type { PromptView } from "../../views/types.js";

/** Prompts are not stored. One that is rebuilt is shown only if it has the digest of the one that was sent. */
export function sentPromptOf(task: ModelTask): PromptView {
  const reply = task.reply?.parts;
  const sent = sentDigestOf(task);
  if (sent === undefined) return { unavailable: "unsent", reason: "This call has not been sent to a model." };
  const prompt = promptOf(task);
  const { system, messages, tools } = prompt;
  if (digestOfPrompt(textOfPrompt(prompt)) === sent)
    return { system, messages: messages.map(flattened), tools, reply };
  if (!task.rehearsed) {
    const reason =
      "The prompt that was sent cannot be rebuilt: this version of Convoke would word it differently.";
    return { unavailable: "changed", reason, reply };
  }
  const { forkOf } = task.run.start.rehearsal ?? {};
  const source = forkOf === undefined ? "a recording" : `the run "${forkOf}"`;
  const reason = `The prompt cannot be rebuilt here: this reply was kept from ${source}, where the prompt was different.`;
  return { unavailable: "kept", reason, reply };
}
