import { useTranslation } from "react-i18next";
import type { Trace } from "../api/types.js";
import { href } from "../shell/route.js";

/** Why a turn of a conversation was stopped. */
export function Stopped({ stopped: { why, by, reason } }: { stopped: NonNullable<Trace["stopped"]> }) {
  const { t } = useTranslation();
  return (
    <div className="muted">
      <p>
        {why === "staff" && by ? t("run.takenBy", { by }) : t(`stopped.${why}.hint`)}{" "}
        {reason && <q>{reason}</q>}
      </p>
      {why !== "staff" && <a href={href("runs", by)}>{t("run.laterTurn")}</a>}
    </div>
  );
}
