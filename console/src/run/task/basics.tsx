import { useTranslation } from "react-i18next";
import { useIsViewer } from "../../api/queries.js";
import { useFormats } from "../../i18n/format.js";
import { useWord } from "../../i18n/word.js";
import { RunAsks } from "../../inbox/run-asks.js";
import { setParams } from "../../shell/route.js";
import { Chips, Fact, Facts, Section } from "../../ui/facts.js";
import { Notice } from "../../ui/states.js";
import { When } from "../../ui/time.js";
import { UsageFacts } from "../../ui/usage.js";
import { Text, ValueSection } from "../../ui/value.js";
import { GiveFeedback } from "../feedback.js";
import { stepOf } from "../model/steps.js";
import { labelOf } from "../model/tree.js";
import { StepList } from "../step-list.js";
import { TaskLink } from "../task-link.js";
import type { SectionProps } from "./sections.js";

const MARKS = ["replayed", "cached", "stale", "redone"] as const;

export function About({ tree, task }: SectionProps) {
  const { t } = useTranslation();
  const { duration, percent } = useFormats();
  const word = useWord();
  const { description, error, doubt, doubtful, ms, attempts, confidence, usage } = task;
  const marks = MARKS.flatMap((mark) => (task[mark] ? t(`task.${mark}`) : []));
  const parent = tree.parentOf(task);
  return (
    <>
      {description && <Text text={description} />}
      {error && (
        <Notice tone={task.status === "failed" ? "bad" : "warn"}>
          <Text text={error.message} /> <code>{error.code}</code>
        </Notice>
      )}
      {(doubt || doubtful) && <Notice tone="warn">{doubt ?? t("task.inheritedDoubt")}</Notice>}
      {marks.length > 0 && <Chips items={marks} />}
      <Facts>
        <Fact name={t("task.kind")}>{word("kind", task.kind)}</Fact>
        <Fact name={t("task.partOf")}>
          {parent && <TaskLink path={parent.path}>{labelOf(parent)}</TaskLink>}
        </Fact>
        <Fact name={t("common.took")}>{ms !== undefined && duration(ms)}</Fact>
        <Fact name={t("task.attempts")}>{attempts > 0 && attempts}</Fact>
        <Fact name={t("task.confidence")}>{confidence !== undefined && percent(confidence)}</Fact>
        <Fact name={t("common.model")}>{task.model}</Fact>
        <Fact name={t("task.promptVersion")}>{task.promptVersion}</Fact>
        {usage.modelCalls > 0 && <UsageFacts usage={usage} />}
      </Facts>
    </>
  );
}

export function OpenAsks({ run, task }: SectionProps) {
  return (
    task.status === "waiting" && (
      <RunAsks run={run} only={({ path }) => `${path}/`.startsWith(`${task.path}/`)} />
    )
  );
}

export function Decisions({ task }: SectionProps) {
  const { t } = useTranslation();
  if (task.decisions.length === 0) return null;
  return (
    <Section title={t("task.decisions")}>
      {task.decisions.map(({ ask, verdict, by, reason, at }) => (
        <p key={ask}>
          {by === undefined ? t(`unsigned.${verdict}`) : t(`verdict.${verdict}`, { by })}{" "}
          <small>
            <When at={at} />
          </small>
          {reason && <q>{reason}</q>}
        </p>
      ))}
    </Section>
  );
}

export function Input({ task }: SectionProps) {
  const { t } = useTranslation();
  if (!useIsViewer()) return <small>{t("task.withheld")}</small>;
  return <ValueSection title={t("common.input")} value={task.input} />;
}

export function Output({ run, task }: SectionProps) {
  const { t } = useTranslation();
  const value =
    task.output === undefined ? (task.partialText ?? run.texts.get(task.path)?.text) : task.output;
  // A call that planned or used tools has no output: its reply is under its prompt.
  if (task.kind === "model" && value === null) return null;
  return <ValueSection title={t("common.output")} value={value} />;
}

export function Parts({ tree, task }: SectionProps) {
  const { t } = useTranslation();
  const children = tree.childrenOf(task);
  if (children.length === 0 || task.kind === "panel") return null;
  const open = (
    <button type="button" className="link" onClick={() => setParams({ in: task.path, tab: undefined })}>
      {t("task.showInGraph")}
    </button>
  );
  return (
    <Section title={t("task.parts")} aside={open}>
      <StepList steps={children.map((child) => stepOf(child))} />
    </Section>
  );
}

export function RestsOn({ tree, task }: SectionProps) {
  const { t } = useTranslation();
  const sources = task.restsOn.flatMap((path) => tree.tasks.get(path) ?? []);
  if (sources.length === 0) return null;
  return (
    <Section title={t("task.restsOn")}>
      <StepList steps={sources.map((source) => stepOf(source))} />
    </Section>
  );
}

export function TaskFeedback({ run, task }: SectionProps) {
  const { t } = useTranslation();
  if (!useIsViewer() || task.status !== "done") return null;
  return (
    <Section title={t("feedback.title")}>
      <GiveFeedback run={run.id} task={task.path} concerns={(path) => path === task.path} />
    </Section>
  );
}
