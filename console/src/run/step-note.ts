import type { TFunction } from "i18next";
import type { Step } from "./model/steps.js";

/** The few words that say most about a step: how it ended, or else what it is for. */
export function noteOf({ task, description, status }: Step, t: TFunction): string {
  // A task with no summary of its own has the start of its output there.
  const summary = task?.summary && !/^([[{]|null$)/.test(task.summary) ? task.summary : undefined;
  // What these return is meant for the model.
  const builtins: Record<string, string | undefined> = t("builtin", { returnObjects: true });
  const builtin = task?.kind === "builtin" ? builtins[task.name] : undefined;
  return task?.error?.message ?? builtin ?? summary ?? description ?? t(`status.${status}`);
}
