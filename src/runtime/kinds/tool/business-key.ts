import { newFailure } from "../../../core/errors.js";
import type { FailedAttempt } from "../../../core/events.js";
import { keyedWrite } from "../../../core/kinds/tool/keys.js";
import type { AskKind } from "../../../core/policy/asks.js";
import type { ToolTask } from "../../../core/state.js";
import type { KeyState } from "../../../store/write-keys.js";
import { sleep } from "../../../time/clock.js";
import type { Attempt, Result } from "../../drive/attempt.js";
import type { Services } from "../../services.js";

const KEY_POLL_MS = 50;

/** Takes the write's business key, or gives what must be recorded in place of making it. */
export async function claimKey(
  { store, clock }: Pick<Services, "store" | "clock">,
  task: ToolTask,
  attempt: Attempt,
): Promise<Result | undefined> {
  const { path, spec, businessKey = "", decisions, uncertain } = task;
  const signal = attempt.signal();
  const write = keyedWrite(task, businessKey, task.input ?? null);
  const allowedAt = (kind: AskKind): number =>
    decisions.findLast(({ ask, verdict }) => ask.kind === kind && verdict === "approved")?.ask.openedAt ?? 0;
  const despite = {
    unknown: spec.effect === "idempotent" && uncertain ? Infinity : allowedAt("outcome-unknown"),
    other: allowedAt("write-conflict"),
  };
  const claim = (): Promise<KeyState> => store.writeKeys.claim(write, despite, clock.now());
  const began = clock.now();
  let found = await claim();
  while (found.state === "pending" && !signal.aborted) {
    await sleep(clock, KEY_POLL_MS);
    if ((await store.writeKeys.look(write)).state !== "pending") found = await claim();
  }
  await attempt.confirm(began);
  // An earlier attempt that may have landed keeps the key in doubt.
  if (signal.aborted && found.state === "free" && !uncertain) await store.writeKeys.release(write);
  signal.throwIfAborted();
  if (found.state === "free") return undefined;
  if (found.state === "done")
    return { event: { type: "task.done", path, value: found.result, replayOf: found.origin } };
  // It is safe to repeat, but this task must first learn that an attempt was cut off: a refusal then proves nothing.
  if (found.state === "unknown" && spec.effect === "idempotent" && !uncertain)
    return { event: { type: "attempt.lost", path } };
  const earlier = { name: spec.name, key: businessKey, at: found.origin };
  const failedAttempt: FailedAttempt =
    found.state === "other"
      ? { conflict: true, failure: newFailure("write-conflict", { code: "key-conflict", ...earlier }) }
      : { failure: newFailure("interrupted", { code: "key-cut-off", ...earlier }), uncertain: true };
  return { event: { type: "attempt.failed", path, ...failedAttempt } };
}
