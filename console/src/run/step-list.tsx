import "./step-list.css";
import { useTranslation } from "react-i18next";
import { useFormats } from "../i18n/format.js";
import { StatusIcon } from "../ui/status.js";
import { Some } from "../ui/value.js";
import type { Step } from "./model/steps.js";
import { noteOf } from "./step-note.js";
import { useTaskLink } from "./task-link.js";

export function StepList({ steps }: { steps: readonly Step[] }) {
  const { t } = useTranslation();
  const { duration } = useFormats();
  const linkTo = useTaskLink();
  return (
    <div className="steps">
      <Some items={steps}>
        {(step) => (
          <a key={step.path} href={linkTo(step.path)} data-change={step.change}>
            <StatusIcon status={step.status} />
            <strong className="clip">{step.label}</strong>
            {step.change && <span className="chip">{t(`change.${step.change}`)}</span>}
            <small className="clip">
              {step.id !== step.label && `${step.id} · `}
              {noteOf(step, t)}
            </small>
            {step.task?.ms !== undefined && <small>{duration(step.task.ms)}</small>}
          </a>
        )}
      </Some>
    </div>
  );
}
