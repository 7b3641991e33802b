import { useTranslation } from "react-i18next";
import type { Trace } from "../api/types.js";
import { useFormats } from "../i18n/format.js";
import { Section } from "../ui/facts.js";
import { stepOf } from "./model/steps.js";
import { StepList } from "./step-list.js";

export function Sources({ run }: { run: Trace }) {
  const { t } = useTranslation();
  const { percent } = useFormats();
  const paths = new Set(run.sources);
  if (paths.size === 0) return null;
  const { confidence } = run;
  return (
    <Section
      title={t("run.sources")}
      aside={confidence !== undefined && <small>{`${t("task.confidence")} ${percent(confidence)}`}</small>}
    >
      <StepList steps={run.tasks.flatMap((task) => (paths.has(task.path) ? stepOf(task) : []))} />
    </Section>
  );
}
