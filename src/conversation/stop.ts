/** Stopping a turn from outside it. */

import type { Event } from "../core/events.js";
import type { RunState } from "../core/state.js";
import { statusOf } from "../core/state.js";
import type { Stopped } from "../core/thread/earlier.js";

/** Ends the turn at once. No write of it may be under way. */
export function stopTurn({ spec: { root: path } }: RunState, stopped: Stopped): Event[] {
  return [
    { type: "turn.stopped", path, ...stopped },
    { type: "task.stopped", path, abort: true, by: stopped.by },
  ];
}

/** Whether it has made no write, and waits for nobody but its requester's answer. */
export function isIdleTurn(run: RunState): boolean {
  const { root, asks } = run;
  const tasks = [...asks.values()];
  const isMoving = statusOf(run) === "running" || tasks.some(({ ask }) => ask);
  return !!root && !root.end && !root.wrote && isMoving && tasks.every(({ kind }) => kind === "question");
}
