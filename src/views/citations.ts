import { isList, isObject, leavesOf } from "../core/json.js";
import { isBeneathGuard, outputOf, type RunState, type Task } from "../core/state.js";
import type { Citation } from "./types.js";

/** The shortest source, such as `a.md`, has this many characters. */
const START = 4;
/** What follows a source that is only the start of a longer one. */
const GOES_ON = /^( > |, page \d| #\d|\d)/;

/**
 * The passages that the output names, of those that the run's searches found, in the order in which it names them.
 * A source that a model made up is none of them.
 */
export function citationsOf(run: RunState): Citation[] | undefined {
  const found = new Map([...run.tasks.values()].flatMap(passagesOf).map((one) => [one.source, one]));
  if (found.size === 0) return undefined;
  // The answer is read once, however many passages were found.
  const lengths = new Map<string, Set<number>>();
  for (const source of [...found.keys()].sort((a, b) => b.length - a.length)) {
    const start = source.slice(0, START);
    lengths.set(start, (lengths.get(start) ?? new Set<number>()).add(source.length));
  }
  const answer = leavesOf(outputOf(run.root) ?? null).join("\n");
  const cited = new Set<Citation>();
  for (let at = 0; at < answer.length; at++) {
    for (const length of lengths.get(answer.slice(at, at + START)) ?? []) {
      const citation = found.get(answer.slice(at, at + length));
      const isPart =
        /[\w/]/.test(answer.charAt(at - 1)) || GOES_ON.test(answer.slice(at + length, at + length + 8));
      if (!citation || isPart) continue;
      cited.add(citation);
      at += length - 1;
      break;
    }
  }
  return [...cited];
}

function passagesOf(task: Task): Citation[] {
  const output = task.spec.kind === "tool" && task.spec.knowledge ? outputOf(task) : undefined;
  if (!isObject(output) || !isList(output.passages)) return [];
  const isHidden = isBeneathGuard(task);
  // The tool's own guard may have changed its result.
  return output.passages.flatMap((one) =>
    isObject(one) && typeof one.source === "string"
      ? { source: one.source, path: task.path, ...(!isHidden && { text: String(one.text) }) }
      : [],
  );
}
