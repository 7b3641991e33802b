import { preview } from "../core/json.js";
import { editOf } from "../core/kinds/tool/edits.js";
import { unboundOf } from "../core/kinds/tool/spec.js";
import { distinctWrites } from "../core/kinds/tool/writes.js";
import { isBeneathGuard, type RunState } from "../core/state.js";
import { type Language, say } from "../core/words/say.js";
import { compact } from "./asks.js";
import { summaryOf } from "./tasks.js";
import type { Write } from "./types.js";

export function writesOf({ root }: RunState, language?: Language): Write[] {
  const writes = distinctWrites(root ? [root] : []).sort((a, b) => (a.endedSeq ?? 0) - (b.endedSeq ?? 0));
  return writes.map((task) => {
    const { path, spec, end, landed = null, landedWith, rehearsed } = task;
    const isDone = end?.status === "done";
    const summary = isDone ? summaryOf(task) : (landedWith?.summary ?? preview(landed));
    return compact({
      path,
      tool: spec.name,
      ...(!isBeneathGuard(task) && { input: unboundOf(task), summary: say(summary, language) }),
      editedBy: editOf(task)?.by,
      replayed: rehearsed ?? ((isDone && end.replayOf !== undefined) || undefined),
    });
  });
}
