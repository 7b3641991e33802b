/** What an answer lacks: work that was asked for and left undone, and optional work that failed. */

import type { Lack } from "../core/endings.js";
import { lackOf } from "../core/endings.js";
import { wasMadeGood } from "../core/kinds/team/missing.js";
import { isWithdrawn } from "../core/policy/repeats.js";
import type { RunState, Task } from "../core/state.js";
import { type Language, say } from "../core/words/say.js";
import type { Missing } from "./types.js";

export function missingOf({ files, spec, tasks }: RunState, language?: Language): Missing[] {
  const unread = [...files.values()].flatMap((file) =>
    file.text === undefined
      ? [{ path: spec.root, task: "file", member: file.name, code: "unread", message: file.unread }]
      : [],
  );
  const all: Lack[] = [...unread, ...[...tasks.values()].flatMap(missingAt)];
  return all.map((one) => ({ ...one, message: say(one.message, language) }));
}

function missingAt(task: Task): Lack[] {
  if (task.end?.status === "done") return isWithdrawn(task) ? [] : (task.rules.missing?.(task) ?? []);
  return task.end?.status === "skipped" && !wasMadeGood(task) ? lackOf(task) : [];
}
