import { useTranslation } from "react-i18next";
import type { Trace } from "../api/types.js";
import { href } from "../shell/route.js";
import { Text } from "../ui/value.js";

/** Why a turn of a conversation was stopped. */
export function Stopped({ stopped: { why, by, reason } }: { stopped: NonNullable<Trace["stopped"]> }) {
  const { t } = useTranslation();
  return (
    <p className="muted">
      {why === "staff" && by ? t("run.takenBy", { by }) : t(`stopped.${why}.hint`)}{" "}
      {reason && (
        <>
          <q>
            <Text text={reason} />
          </q>{" "}
        </>
      )}
      {why !== "staff" && <a href={href("runs", by)}>{t("run.laterTurn")}</a>}
    </p>
  );
}
