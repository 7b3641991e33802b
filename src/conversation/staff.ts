/** Staff take a thread over, and hand it back. Meanwhile it has an entry in the inbox. */

import { digest } from "../core/digest.js";
import { preview } from "../core/json.js";
import type { Words } from "../core/words/say.js";
import { say, worded } from "../core/words/say.js";
import { appendLocked, loadRun } from "../runtime/append.js";
import type { Services } from "../runtime/services.js";
import type { ThreadRef } from "../store/threads/write.js";
import { compact, iso } from "../views/asks.js";
import { isIdleTurn, stopTurn } from "./stop.js";

const PREFIX = "thread-";

export function takeoverId({ tenant, thread }: ThreadRef): string {
  return PREFIX + digest(JSON.stringify([tenant, thread]));
}

export function isTakeoverId(id: string): boolean {
  return id.startsWith(PREFIX);
}

/** `by` is the member of staff. Without one, an agent asks for staff, and its own turn goes on to say so. */
export async function takeOver(
  services: Services,
  ref: ThreadRef,
  { by = "", to, reason = "" }: { by?: string; to?: string; reason?: string },
): Promise<void> {
  const { store, clock, config } = services;
  const { thread } = ref;
  const recent = await store.messages.page(ref, { latest: true, limit: 10 });
  const last = recent.findLast(({ from }) => from === "requester");
  // Whom an agent asked for still holds once one of them has come.
  const [entry] = await store.lists.asks({ tenant: ref.tenant, id: takeoverId(ref), limit: 1 });
  const words: Words = by ? { code: "staff-has-it", by } : { code: "staff-wanted", reason };
  const ask = compact({
    id: takeoverId(ref),
    kind: "takeover" as const,
    run: last?.run?.id ?? "",
    path: "",
    thread,
    requester: last?.by || undefined,
    subject: last?.run?.name ?? thread,
    ...worded(words),
    context: { request: preview(say(last?.words ?? ""), 2000) },
    to: entry ? entry.to : to,
    openedAt: iso(clock.now()),
  });
  await store.messages.takeOver(ref, by, ask, clock.now(), Boolean(config.server?.webhooks?.length));
  // Work that has been set going is left to finish. A turn that was only about to answer is not.
  for (const { run } of by ? await store.messages.openTurns(ref) : []) {
    if (!run) continue;
    const journal = await loadRun(services, run.key);
    await appendLocked(services, journal, (state) =>
      isIdleTurn(state) ? stopTurn(state, { why: "staff", by }) : [],
    );
  }
}
