/** Instructions that a function writes for each task. */
import { digest } from "../../core/digest.js";
import { preview } from "../../core/json.js";
import type { ModelTask, Task } from "../../core/state.js";
import type { Runnable } from "../../define/runnable.js";
import { failWith } from "../../tools/failures.js";
import { codeFor } from "../members.js";
import type { Services } from "../services.js";
import { contextOf, invoke } from "../user-code.js";

/** Nothing where the run has pinned its instructions as text. */
export async function writeInstructions(task: Task, runnable: Runnable): Promise<string | undefined> {
  if (!task.spec.functions.includes("instructions")) return undefined;
  const whole = contextOf(task);
  // It is told nothing of the task, so that the items of a batch can share one prompt.
  const { context, requester, tenant } = whole;
  const text = await invoke(runnable, "instructions", { context, requester, tenant }, whole);
  if (typeof text === "string") return text;
  const gave = preview(String(JSON.stringify(text)), 60);
  failWith("code-error", `The "instructions" of "${runnable.name}" gave ${gave}, not text.`);
}

/**
 * A digest of a call's system prompt, which begins with the instructions. Where a function wrote those, its source
 * stands in for them, so that all requesters' calls have one version.
 */
export function promptVersionOf(
  services: Pick<Services, "catalog">,
  { owner, role }: ModelTask,
  system: string,
): string {
  if (owner.instructions === undefined || role === "summary") return digest(system).slice(0, 8);
  const source = String(codeFor(services, owner.spec).code.functions.instructions);
  return digest(source + system.slice(owner.instructions.length).trimStart()).slice(0, 8);
}
