import { remembered } from "../../collections/maps.js";
import { recordLeaf } from "../../recording.js";
import type { Common } from "../../spec.js";
import type { TaskBase } from "../../state.js";
import type { RunnableKind } from "../kind.js";
import { awaited, decideWait } from "./decide.js";

export interface WaitSpec extends Common {
  readonly kind: "wait";
  /** The signal to wait for. Without one it waits for a time: `forMs`, or else its input's `until`. */
  readonly signal?: string;
  /** Present where the run's requester may send the signal. */
  readonly from?: "requester";
  readonly forMs?: number;
  /** How long the signal may take. */
  readonly withinMs?: number;
}

export interface WaitTask extends TaskBase {
  readonly kind: "wait";
  readonly spec: WaitSpec;
}

export const wait: RunnableKind<WaitTask> = {
  create: (base, spec) => Object.assign(base, { kind: "wait", spec } as const),
  decide: decideWait,
  evolve(task, event) {
    if (event.type !== "task.done" || event.signal === undefined) return;
    const { signals, heard } = task.run;
    if (event.replayOf === undefined) signals.get(event.signal)?.shift();
    remembered(heard, event.signal, () => []).push(task);
  },
  retries: () => [],
  madeFrom: () => [],
  isReplayed: true,
  records: (task, kept) => recordLeaf(task, kept),
  shows: (task) => ({ status: "waiting", waits: task.end ? undefined : awaited(task) }),
  parts: () => [],
  model: () => undefined,
  estimate: () => 0,
};
