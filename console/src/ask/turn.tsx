import { useQueryClient } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { useTranslation } from "react-i18next";
import { RunAsks } from "../inbox/run-asks.js";
import { RunActions } from "../run/actions.js";
import { Answer } from "../run/answer.js";
import type { LiveRun } from "../run/model/live.js";
import { countDone, stepsOf } from "../run/model/steps.js";
import { type Tree, treeOf, workOf } from "../run/model/tree.js";
import { refreshRun, useRun } from "../run/model/use-run.js";
import { StepList } from "../run/step-list.js";
import { RunId } from "../run/task-link.js";
import { href } from "../shell/route.js";
import { Loaded, Notice } from "../ui/states.js";
import { RunStanding } from "../ui/status.js";

interface Props {
  readonly id: string;
  /** The number of its latest message. */
  readonly seq: number;
  readonly requester?: string;
  readonly streams: boolean;
  /** The asks that are shown as messages. */
  readonly inThread: ReadonlySet<string>;
}

/** The work on one request, and its answer. */
export function Turn({ id, seq, streams, ...rest }: Props) {
  const { t } = useTranslation();
  const client = useQueryClient();
  const { query, connected } = useRun(id, { streams });
  const seen = useRef(seq);
  // A new message means that the run has moved, which a turn with no stream would learn only later.
  useEffect(() => {
    if (seen.current !== seq) refreshRun(client, id);
    seen.current = seq;
  }, [client, id, seq]);
  return (
    <RunId value={id}>
      <Loaded query={query}>{(run) => <Work run={run} {...rest} />}</Loaded>
      {!connected && <Notice tone="warn">{t("run.reconnecting")}</Notice>}
    </RunId>
  );
}

function Work({ run, requester, inThread }: { run: LiveRun } & Pick<Props, "requester" | "inThread">) {
  const { t } = useTranslation();
  const { tasks, plans, status, stopped } = run;
  const tree = useMemo(() => treeOf({ tasks, plans }), [tasks, plans]);
  // Such a turn has made no write, and its message is answered by the next turn or by staff.
  if (stopped && stopped.why !== "withdrawn") return null;
  return (
    <div className="turn">
      <div className="spread">
        <div className="actions">
          <strong>{run.name}</strong>
          <RunStanding run={run} />
        </div>
        <div className="actions">
          <RunActions run={run} requester={requester} />
          <a className="button quiet" href={href("runs", run.id)}>
            {t("common.openRun")}
          </a>
        </div>
      </div>
      <Progress tree={tree} open={status !== "done" && !stopped} />
      <RunAsks run={run} only={({ id }) => !inThread.has(id)} />
      <Answer run={run} tree={tree} />
    </div>
  );
}

/** The plan fills in as it runs, and folds away once there is an answer to read. */
function Progress({ tree, open }: { tree: Tree; open: boolean }) {
  const { t } = useTranslation();
  const scope = tree.root && workOf(tree, tree.root);
  const all = useMemo(() => (scope ? stepsOf(tree, scope) : []), [tree, scope]);
  const steps = all.filter(
    ({ task }) => task?.kind !== "model" && task?.kind !== "question" && task !== tree.root,
  );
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
