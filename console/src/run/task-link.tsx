import { createContext, type ReactNode, use } from "react";
import { href, useRoute } from "../shell/route.js";

/** The id of the run whose tasks are being shown. */
export const RunId = createContext("");

/** Links to a task. On the run's own page they keep the tab and the moment that are in view. */
export function useTaskLink(): (task: string) => string {
  const run = use(RunId);
  const { view, params } = useRoute();
  const kept = view === "runs" ? { tab: params.tab, at: params.at } : {};
  return (task) => href("runs", run, { ...kept, task });
}

export function TaskLink({ path, children }: { path: string; children?: ReactNode }) {
  const linkTo = useTaskLink();
  return (
    <a href={linkTo(path)} title={path}>
      {children ?? path.slice(path.indexOf("/") + 1)}
    </a>
  );
}
