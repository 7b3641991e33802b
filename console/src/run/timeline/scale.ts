import type { TaskView } from "../../api/types.js";
import { endOf, startOf } from "../model/tree.js";

/** A stretch in which the run only waited. `from` and `to` are shares of the width. */
export interface Pause {
  readonly from: number;
  readonly to: number;
  readonly ms: number;
}

export interface Scale {
  readonly ms: number;
  readonly pauses: readonly Pause[];
  /** Where an instant falls, between 0 and 1. */
  at(instant: number): number;
}

/** A pause is drawn no wider than this share of the working time. */
const PAUSE_SHARE = 0.2;

/** Time, with long waits cut short: two days for an approval would leave the work itself no width. */
export function scaleOf(tasks: readonly TaskView[], now: number, waiting: boolean): Scale {
  const wakings = new Set(waiting ? [now] : []);
  const instants = new Set(wakings);
  for (const task of tasks) {
    instants.add(startOf(task)).add(endOf(task, now));
    const woken = task.decisions.map(({ at }) => Date.parse(at));
    if (task.kind === "wait" && task.ms !== undefined) woken.push(endOf(task, now));
    for (const instant of woken) {
      wakings.add(instant);
      instants.add(instant);
    }
  }
  const ordered = [...instants].sort((a, b) => a - b);
  const start = ordered[0] ?? now;
  const ms = (ordered.at(-1) ?? now) - start;
  const gaps = ordered.flatMap((to, index) =>
    wakings.has(to) ? { to, ms: to - (ordered[index - 1] ?? to) } : [],
  );
  const working = ms - gaps.reduce((sum, gap) => sum + gap.ms, 0);
  const drawn = Math.max(working, 1) * PAUSE_SHARE;
  const long = gaps.filter((gap) => gap.ms > drawn * 2);

  const squeezed = (instant: number): number =>
    long.reduce((offset, gap) => {
      const passed = Math.max(0, Math.min(1, 1 - (gap.to - instant) / gap.ms));
      return offset - passed * (gap.ms - drawn);
    }, instant - start);
  const width = squeezed(start + ms) || 1;
  const at = (instant: number): number => squeezed(instant) / width;
  return { ms, at, pauses: long.map((gap) => ({ from: at(gap.to - gap.ms), to: at(gap.to), ms: gap.ms })) };
}
