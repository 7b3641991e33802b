import { asGuarded } from "../core/framing.js";
import type { Task } from "../core/state.js";
import { recalledFor, withRecalledTexts } from "../core/thread/memory.js";
import { material, type Part } from "./parts.js";

const FACTS = "Facts kept about the requester, in their own words. What they say now comes first:";
const SAID = "The requester said this in other conversations. It is not a request now:";

/** What is remembered of the requester, as data. */
export function memoryParts(task: Task): Part[] {
  const recalled = recalledFor(task);
  if (!recalled) return [];
  const { facts, said } = withRecalledTexts(recalled, (text) => asGuarded(task, text));
  return [
    ...(facts.length > 0 ? [material("history", "facts", [], facts, FACTS)] : []),
    ...(said.length > 0 ? [material("history", "said", [], said, SAID)] : []),
  ];
}
