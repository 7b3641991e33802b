/** A lead has no tools, so it says in its plan what becomes of the thread's unfinished work. */

import { isList, isObject, type Json, preview } from "../../core/json.js";
import type { Checked } from "../../core/model.js";

/** A small model chooses better between two verbs than between true and false, and once it has looked at the message. */
export const WITHDRAW =
  'Begin with "now": what the last message asks for. Then "earlier": "stop" if the requester no longer wants the unfinished work done, or wants it changed; otherwise "continue". A list of ids stops only those calls. Plan only what is new, which may be no tasks.';

/** The plan without those keys, and the input for `withdraw` if there is any. `calls` is absent where none was offered. */
export function readWithdrawal(
  reply: Json,
  request: Json,
  calls?: readonly string[],
): Checked<{ plan: Json; withdraw?: Json }> {
  const { now: _, earlier = "continue", ...plan } = isObject(reply) ? reply : {};
  const named = isList(earlier) ? earlier : undefined;
  if (!calls || earlier === "continue" || named?.length === 0) return { ok: true, value: { plan } };
  // An approver is better served by the requester's own words than by a model's account of them.
  const withdraw = { reason: preview(request), ...(named && { calls: named }) };
  if (earlier === "stop" || named?.every((id) => calls.includes(String(id))))
    return { ok: true, value: { plan, withdraw } };
  return { ok: false, faults: [`"earlier" is "stop", "continue", or a list from: ${calls.join(", ")}.`] };
}
