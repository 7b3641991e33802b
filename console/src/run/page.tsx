import "./run.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";
import { queries } from "../api/queries.js";
import { RunAsks } from "../inbox/run-asks.js";
import { type Route, setParams } from "../shell/route.js";
import { Choice } from "../ui/choice.js";
import { Loaded, Loading, Mishap, Notice } from "../ui/states.js";
import { fold } from "./graph/fold.js";
import { GraphPane } from "./graph/pane.js";
import { scopeOf } from "./graph/scope.js";
import { RunHead } from "./head.js";
import { JournalSlider } from "./journal-slider.js";
import type { LiveRun } from "./model/live.js";
import { stepsOf } from "./model/steps.js";
import { treeOf } from "./model/tree.js";
import { useRun } from "./model/use-run.js";
import { SidePanel } from "./side-panel.js";
import { RunId } from "./task-link.js";
import { Timeline } from "./timeline/timeline.js";

export default function RunPage({ id = "", params }: Route) {
  const { t } = useTranslation();
  const { query, connected } = useRun(id);
  return (
    <RunId value={id}>
      <div className="run">
        {!connected && <Notice tone="warn">{t("run.reconnecting")}</Notice>}
        <Loaded query={query}>{(run) => <RunView live={run} params={params} />}</Loaded>
      </div>
    </RunId>
  );
}

function RunView({ live, params }: { live: LiveRun; params: Route["params"] }) {
  const { t } = useTranslation();
  const at = Number(params.at) || undefined;
  const past = useQuery({
    ...queries.traceAt(live.id, at),
    enabled: at !== undefined,
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 5000,
    structuralSharing: false,
  });
  const history = useQuery({ ...queries.history(live.id), structuralSharing: false });
  const earlier = at === undefined ? undefined : past.data;
  const run = useMemo((): LiveRun => (earlier ? { ...earlier, texts: new Map() } : live), [earlier, live]);
  const moment = earlier && history.data?.commits.find(({ seq }) => seq >= earlier.seq);

  const { tasks, plans } = run;
  const tree = useMemo(() => treeOf({ tasks, plans }), [tasks, plans]);
  const selected = params.task;
  const scope = useMemo(() => scopeOf(tree, params.in, selected), [tree, params.in, selected]);
  const boxes = useMemo(() => (scope ? fold(stepsOf(tree, scope)) : []), [tree, scope]);
  const tab = params.tab === "timeline" ? "timeline" : "graph";

  return (
    <>
      <RunHead run={run} live={live} />
      <div className="run-body">
        <div className="card run-stage">
          <div className="run-tabs">
            <Choice
              label={t("run.show")}
              options={[
                { value: "graph", label: t("run.graph") },
                { value: "timeline", label: t("run.timeline") },
              ]}
              value={tab}
              onChange={(next) => setParams({ tab: next === "graph" ? undefined : next })}
            />
            <small>{t("run.tasks", { count: tasks.length })}</small>
          </div>
          {!scope && <Loading />}
          {scope && tab === "graph" && <GraphPane {...{ tree, scope, boxes, selected }} />}
          {scope && tab === "timeline" && (
            <Timeline
              {...{ tree, selected }}
              status={run.status}
              then={moment && Date.parse(moment.at)}
              onSelect={(task) => setParams({ task, in: undefined })}
            />
          )}
          <Mishap error={past.error} />
          <JournalSlider
            commits={history.data?.commits ?? []}
            at={at}
            onReach={() => live.status === "running" && history.refetch()}
          />
        </div>
        <SidePanel {...{ run, tree, boxes, selected }}>{!earlier && <RunAsks run={live} />}</SidePanel>
      </div>
    </>
  );
}
