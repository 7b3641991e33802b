import type { TaskView, Update } from "../views/types.js";
import { counted, duration, excerpt, taskLabel, taskNote, tokens } from "./format.js";
import { say } from "./output.js";

/** Shows a run's updates on standard error. */
export interface Progress {
  update(update: Update): void;
  end(): void;
}

export function hasScreen(): boolean {
  return process.stderr.isTTY && process.env.TERM !== "dumb";
}

/** Prints one line for each change, for a log. Tasks that ended before `since` are skipped. */
export function plainProgress(since: number): Progress {
  let latest: TaskView | undefined;
  const isNews = ({ startedAt, ms = Infinity }: TaskView): boolean => Date.parse(startedAt) + ms >= since;
  return {
    update(update) {
      if (update.type === "task") {
        latest = update.task;
        if (latest.status !== "queued" && isNews(latest)) say(lineOf(latest));
      } else if (update.type === "plan" && latest && Date.parse(latest.startedAt) >= since) {
        const { path, plan, source } = update;
        const members = excerpt(plan.tasks.map(({ assignee }) => assignee).join(", "), 160);
        say(
          `${"planned".padEnd(10)}${path}  ${counted(plan.tasks.length, "task")} from the ${source}: ${members}`,
        );
      }
    },
    end() {},
  };
}

function lineOf(task: TaskView): string {
  const { status, path, ms, usage } = task;
  const parts = [taskLabel(task, path), ms !== undefined && duration(ms), tokens(usage), taskNote(task)];
  return status.padEnd(10) + parts.filter(Boolean).join("  ");
}
