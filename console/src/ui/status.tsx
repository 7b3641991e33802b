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
import type { RunStatus, TaskStatus } from "../api/types.js";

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

export function Status({ status }: { status: Standing }) {
  const { t } = useTranslation();
  const Icon = ICONS[status];
  return (
    <span className="status" data-status={status}>
      <Icon className="status-icon" data-status={status} />
      {t(`status.${status}`)}
    </span>
  );
}
