import { ChevronRight } from "lucide-react";
import { useEffect, useMemo } from "react";
import { useTranslation } from "react-i18next";
import { proseOf } from "../api/json.js";
import type { RunSummary } from "../api/types.js";
import { RunAsks } from "../inbox/run-asks.js";
import { RunActions } from "../run/actions.js";
import { Answer } from "../run/answer.js";
import type { LiveRun } from "../run/model/live.js";
import { countDone, stepsOf } from "../run/model/steps.js";
import { type Tree, treeOf, workOf } from "../run/model/tree.js";
import { useRun } from "../run/model/use-run.js";
import { StepList } from "../run/step-list.js";
import { RunId } from "../run/task-link.js";
import { href } from "../shell/route.js";
import { Loaded, Notice } from "../ui/states.js";
import { Status } from "../ui/status.js";
import { When } from "../ui/time.js";
import { Value } from "../ui/value.js";

/** One request, the work on it, and its answer. */
export function Turn({ summary, streams }: { summary: RunSummary; streams: boolean }) {
  const { t } = useTranslation();
  const { query, connected } = useRun(summary.id, { streams });
  const { refetch } = query;
  const behind = !streams && query.data !== undefined && query.data.status !== summary.status;
  useEffect(() => {
    if (behind) refetch();
  }, [behind, refetch]);
  return (
    <RunId value={summary.id}>
      <Loaded query={query}>{(run) => <Exchange run={run} requester={summary.requester} />}</Loaded>
      {!connected && <Notice tone="warn">{t("run.reconnecting")}</Notice>}
    </RunId>
  );
}

function Exchange({ run, requester }: { run: LiveRun; requester?: string }) {
  const { t } = useTranslation();
  const { tasks, plans } = run;
  const tree = useMemo(() => treeOf({ tasks, plans }), [tasks, plans]);
  return (
    <div className="turn">
      <div className="turn-request">
        <div className="bubble">
          <Value value={proseOf(run.input) ?? run.input} />
        </div>
        <small>
          {requester} · <When at={run.startedAt} />
        </small>
      </div>
      <div className="spread">
        <div className="actions">
          <strong>{run.name}</strong>
          <Status status={run.status} />
        </div>
        <div className="actions">
          <RunActions run={run} requester={requester} />
          <a className="button quiet" href={href("runs", run.id)}>
            {t("common.openRun")}
          </a>
        </div>
      </div>
      <Progress tree={tree} open={run.status !== "done"} />
      <RunAsks run={run} />
      <Answer run={run} tree={tree} />
    </div>
  );
}

/** The plan fills in as it runs, and folds away once there is an answer to read. */
function Progress({ tree, open }: { tree: Tree; open: boolean }) {
  const { t } = useTranslation();
  const scope = tree.root && workOf(tree, tree.root);
  const all = useMemo(() => (scope ? stepsOf(tree, scope) : []), [tree, scope]);
  const steps = all.filter(({ task }) => task?.kind !== "model" && task !== tree.root);
  if (!scope || steps.length === 0) return null;
  const standing = steps.filter(({ change }) => change !== "dropped");
  return (
    <details className="card progress" open={open}>
      <summary>
        <ChevronRight />
        <span className="clip">{tree.plans.get(scope.path)?.plan.goal ?? t("plan.title")}</span>
        <small>{`${countDone(standing)} / ${standing.length}`}</small>
      </summary>
      <StepList steps={steps} />
    </details>
  );
}
