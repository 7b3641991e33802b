import { ChevronRight } from "lucide-react";
import { Fragment, lazy, Suspense } from "react";
import { useTranslation } from "react-i18next";
import type { TaskView } from "../../api/types.js";
import { useWord } from "../../i18n/word.js";
import { setParams } from "../../shell/route.js";
import { Choice } from "../../ui/choice.js";
import { Loading } from "../../ui/states.js";
import { labelOf, lineOf, plansOf, type Tree, workOf } from "../model/tree.js";
import type { Box } from "./fold.js";

const Graph = lazy(() => import("./graph.js"));

interface Props {
  readonly tree: Tree;
  /** The task whose steps the boxes are. */
  readonly scope: TaskView;
  readonly boxes: readonly Box[];
  readonly selected?: string;
}

const open = (path: string): void => setParams({ in: path, task: undefined });

export function GraphPane({ tree, scope, boxes, selected }: Props) {
  const { t } = useTranslation();
  const word = useWord();
  const line = lineOf(tree, scope).filter(({ kind }) => kind !== "plan");
  const view = tree.plans.get(scope.path);
  const plans = view ? plansOf(tree, tree.parentOf(scope)) : [];
  const cause = plans[plans.indexOf(scope) - 1]?.error;
  // At the top the scope is left unsaid, so that the graph moves on to each new plan.
  const isTop = tree.root && scope === workOf(tree, tree.root);
  const select = (task?: string): void => setParams({ task, in: isTop ? undefined : scope.path });
  return (
    <>
      <div className="graph-head">
        <div className="spread">
          <div className="crumbs">
            {line.map((task) => (
              <Fragment key={task.path}>
                {task === line.at(-1) ? (
                  <strong className="clip">{labelOf(task)}</strong>
                ) : (
                  <>
                    <button type="button" className="link" onClick={() => open(task.path)}>
                      {labelOf(task)}
                    </button>
                    <ChevronRight />
                  </>
                )}
              </Fragment>
            ))}
            <small>{view ? word("source", view.source) : word("kind", scope.kind)}</small>
          </div>
          {plans.length > 1 && (
            <Choice
              label={t("run.plans")}
              options={plans.map(({ path }, index) => ({
                value: path,
                label: t("run.planNumber", { number: index + 1 }),
              }))}
              value={scope.path}
              onChange={open}
            />
          )}
        </div>
        {view?.plan.goal && <p className="clamp">{view.plan.goal}</p>}
        {cause && <p className="clamp replan">{t("run.replanned", { cause: cause.message })}</p>}
      </div>
      <Suspense fallback={<Loading />}>
        <Graph {...{ tree, boxes, selected }} onOpen={open} onSelect={select} />
      </Suspense>
    </>
  );
}
