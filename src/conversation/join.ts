/** Messages that come in quick succession get one answer: the latest turn stops the ones before it, and takes their words. */

import { isDeepStrictEqual } from "node:util";
import type { Attachment } from "../core/attachments.js";
import { attachmentsIn } from "../core/attachments.js";
import type { Json } from "../core/json.js";
import type { RunState, Task } from "../core/state.js";
import { lineage } from "../core/state.js";
import { plainTextOf } from "../core/thread/earlier.js";
import { usesModel } from "../core/thread/listening.js";
import { appendLocked, loadRun } from "../runtime/append.js";
import type { Services } from "../runtime/services.js";
import { validate } from "../schemas/schema.js";
import type { StoredMessage } from "../store/threads/messages.js";
import { MESSAGE_LENGTH } from "../views/messages.js";
import { isIdleTurn, stopTurn } from "./stop.js";

/** After this long, a message is a new thought and not the rest of the last one. */
const QUICK_MS = 30_000;

export interface Joined {
  readonly messages: readonly StoredMessage[];
  readonly request: Json;
  readonly files: readonly Attachment[];
}

/** It can be done again after a crash: a turn that is already replaced is taken up as before. */
export async function joinEarlier(
  services: Services,
  root: Task,
  own: StoredMessage,
  others: readonly StoredMessage[],
): Promise<Joined | undefined> {
  const { run, spec, input } = root;
  let text = plainTextOf(input);
  if (text === undefined || !usesModel(run) || run.start.plan || run.start.planOnly) return undefined;
  let joined: Joined = { messages: [], request: input ?? null, files: [] };
  let next = own;
  for (const message of others.filter(({ seq }) => seq < own.seq).toReversed()) {
    const { from, by, at, words, run: turn } = message;
    const isRest =
      from === "requester" && by === own.by && next.at - at <= QUICK_MS && turn?.name === spec.name;
    if (!isRest || typeof words !== "string" || words.length >= MESSAGE_LENGTH) break;
    const journal = await loadRun(services, turn.key);
    text = `${words}\n${text}`;
    const request: Json = typeof input === "string" ? text : { text };
    const files = attachmentsIn(journal.state, words);
    const clashes = files.some(
      ({ name }) => run.files.has(name) || joined.files.some((one) => one.name === name),
    );
    if (clashes || !isSameJob(journal.state, run) || !(await validate(spec.input, request)).ok) break;
    await appendLocked(services, journal, (state) =>
      isLatest(message, state) && hasOnlyThought(state)
        ? stopTurn(state, { why: "replaced", by: run.start.id })
        : [],
    );
    if (journal.state.stopped?.why !== "replaced") break;
    joined = { messages: [message, ...joined.messages], request, files: [...files, ...joined.files] };
    next = message;
  }
  return joined.messages.length > 0 ? joined : undefined;
}

/** A reply that the turn has had since would be lost with it. */
function isLatest({ ask }: StoredMessage, { replies }: RunState): boolean {
  return replies.at(-1)?.decisions.at(-1)?.ask.id === ask;
}

function isSameJob({ start, root }: RunState, later: RunState): boolean {
  const isText = plainTextOf(root?.input) !== undefined;
  return (
    isText &&
    !start.plan &&
    !start.planOnly &&
    isDeepStrictEqual([start.requester?.id, start.context], [later.start.requester?.id, later.start.context])
  );
}

/** Whether stopping it loses nothing but model calls: it has never written or withdrawn, and used no tool since its last message. */
function hasOnlyThought(run: RunState): boolean {
  const since = run.replies.at(-1)?.createdSeq ?? 0;
  const isToolAtWork = (task: Task): boolean =>
    task.kind === "tool" &&
    task.createdSeq > since &&
    !task.spec.writes &&
    !lineage(task).some(({ lookUp }) => lookUp);
  return isIdleTurn(run) && run.withdrawals.length === 0 && ![...run.tasks.values()].some(isToolAtWork);
}
