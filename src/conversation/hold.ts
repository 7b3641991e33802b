/**
 * No write is made in a thread that has an unread message. The thread is looked at after the attempt's start has been
 * committed, so a message that was stored before that is always seen. One that is stored later finds the write under way.
 */

import type { Event } from "../core/events.js";
import type { Task, ToolTask } from "../core/state.js";
import { threadOf } from "../core/thread/earlier.js";
import { hasReadReply } from "../core/thread/listening.js";
import type { Services } from "../runtime/services.js";
import { sleep } from "../time/clock.js";

const POLL_MS = 50;
/** A turn that has not read its message by then may be stuck, so a person is asked. */
const PATIENCE_MS = 300_000;

/** The messages that stand in a write's way. `isAwaited` says whether a model is about to read one. */
export async function unreadBefore(
  { store, clock }: Pick<Services, "store" | "clock">,
  task: ToolTask,
): Promise<{ last: number; isAwaited: boolean } | undefined> {
  const { run, spec, unread: shown } = task;
  const thread = threadOf(run);
  if (thread === undefined || !spec.writes) return undefined;
  const { tenant, key } = run.start;
  const found = await store.messages.unreadAfter({ tenant, thread }, run.start);
  const unread = found.flatMap((message) => {
    const asked = message.run === key ? run.asks.get(message.ask ?? "") : undefined;
    const question = run.replies.find((one) => one === asked);
    if (message.seq <= (shown?.message ?? 0) || (question && hasReadReply(question))) return [];
    return { ...message, isStuck: question?.parent !== undefined && isStuck(question.parent) };
  });
  // While a write waits its run counts as moving, so other turns wait too. It must not keep them waiting on a reply that
  // will not be read.
  const isAwaited =
    !unread.some(({ isStuck }) => isStuck) &&
    unread.some(({ isMoving, at }) => isMoving && clock.now() - at < PATIENCE_MS);
  const last = unread.at(-1)?.seq;
  return last === undefined ? undefined : { last, isAwaited };
}

/** An agent reads a reply only once its other calls have ended. One may wait for a person, or be held by that reply. */
function isStuck(task: Task): boolean {
  if (task.end || task.ask) return true;
  if (task.kind === "tool" && task.spec.writes && task.running === 0) return true;
  return task.children.some((child) => !child.end && isStuck(child));
}

/** For a write that is held. It gives no events while the write is to stay so. */
export async function endHold(services: Pick<Services, "store" | "clock">, task: ToolTask): Promise<Event[]> {
  const unread = await unreadBefore(services, task);
  if (!unread?.isAwaited) return [{ type: "hold.lifted", path: task.path, unread: unread?.last }];
  await sleep(services.clock, POLL_MS);
  return [];
}
