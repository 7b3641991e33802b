import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { setParams } from "../shell/route.js";
import { Section } from "../ui/facts.js";
import { Status } from "../ui/status.js";
import { ValueSection } from "../ui/value.js";
import { Answer } from "./answer.js";
import { Writes } from "./caveats.js";
import { type Box, statusOfBox } from "./graph/fold.js";
import type { LiveRun } from "./model/live.js";
import { labelOf, type Tree } from "./model/tree.js";
import { Sources } from "./sources.js";
import { StepList } from "./step-list.js";
import { Routing } from "./task/routing.js";
import { TASK_SECTIONS } from "./task/sections.js";

interface Props {
  readonly run: LiveRun;
  readonly tree: Tree;
  readonly boxes: readonly Box[];
  readonly selected?: string;
  /** Shown above the run's summary. */
  readonly children: ReactNode;
}

/** Whatever is selected: a task, a planned task or a box of several. With nothing selected, the run. */
export function SidePanel({ run, tree, boxes, selected, children }: Props) {
  const { t } = useTranslation();
  const task = tree.tasks.get(selected ?? "");
  const box = boxes.find(({ id, steps }) => id === selected && steps.length > 1);
  const step = boxes.flatMap(({ steps }) => steps).find(({ path }) => path === selected);

  if (task) {
    return (
      <Panel key={task.path} title={labelOf(task)} status={task.status} hint={task.path}>
        {Object.entries(TASK_SECTIONS).map(([name, Part]) => (
          <Part key={name} {...{ run, tree, task }} />
        ))}
      </Panel>
    );
  }
  if (box) {
    return (
      <Panel key={box.id} title={t("run.tasks", { count: box.steps.length })} status={statusOfBox(box)}>
        <StepList steps={box.steps} />
      </Panel>
    );
  }
  if (step) {
    return (
      <Panel key={step.path} title={step.label} status={step.status} hint={step.path}>
        {step.description && <p>{step.description}</p>}
        <ValueSection title={t("task.plannedInput")} value={step.planned?.input} />
      </Panel>
    );
  }
  return (
    <aside className="card run-side" aria-label={t("run.summary")}>
      {children}
      {run.status !== "waiting" || run.waits.length > 0 ? (
        <Section title={t("run.answer")}>
          <Answer run={run} tree={tree} />
        </Section>
      ) : (
        <Writes run={run} />
      )}
      {tree.root && <Routing task={tree.root} />}
      <ValueSection title={t("common.request")} value={run.input} />
      <Sources run={run} />
    </aside>
  );
}

function Panel(props: {
  title: string;
  status: ReturnType<typeof statusOfBox>;
  hint?: string;
  children: ReactNode;
}) {
  const { t } = useTranslation();
  return (
    <aside className="card run-side" data-selected aria-label={t("task.title")}>
      <div className="side-head">
        <div className="spread">
          <h2 className="clip">{props.title}</h2>
          <Status status={props.status} />
          <button
            type="button"
            className="button quiet icon"
            data-shortcut="Escape"
            aria-label={t("common.close")}
            onClick={() => setParams({ task: undefined })}
          >
            <X />
          </button>
        </div>
        {props.hint && <code>{props.hint}</code>}
      </div>
      {props.children}
    </aside>
  );
}
