import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  Clock,
  LoaderCircle,
  OctagonAlert,
} from "lucide-react";
import { useTranslation } from "react-i18next";
import type { RunStatus, TaskStatus, Trace } from "../api/types.js";

/** A planned task has not begun, and so is not in the trace yet. */
export type Standing = RunStatus | TaskStatus | "planned";

const ICONS = {
  planned: CircleDashed,
  queued: Clock,
  running: LoaderCircle,
  waiting: CirclePause,
  blocked: OctagonAlert,
  done: CircleCheck,
  failed: CircleX,
  skipped: CircleMinus,
  cancelled: Ban,
};

/** Each status has a shape as well as a colour. */
export function StatusIcon({ status }: { status: Standing }) {
  const { t } = useTranslation();
  const Icon = ICONS[status];
  return <Icon className="status-icon" data-status={status} role="img" aria-label={t(`status.${status}`)} />;
}

/** A turn that was stopped has ended as cancelled or failed, which would read as if something had gone wrong. */
export function RunStanding({ run: { status, stopped } }: { run: Pick<Trace, "status" | "stopped"> }) {
  const { t } = useTranslation();
  if (!stopped || (status !== "cancelled" && status !== "failed")) return <Status status={status} />;
  return <Status status="cancelled" label={t(`stopped.${stopped.why}.title`)} />;
}

export function Status({ status, label }: { status: Standing; label?: string }) {
  const { t } = useTranslation();
  const Icon = ICONS[status];
  return (
    <span className="status" data-status={status}>
      <Icon className="status-icon" data-status={status} />
      {label ?? t(`status.${status}`)}
    </span>
  );
}
