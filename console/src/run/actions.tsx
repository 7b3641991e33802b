import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Ban, RotateCw } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { send } from "../api/client.js";
import { useMe } from "../api/queries.js";
import type { Trace } from "../api/types.js";
import { path } from "../api/urls.js";
import { Dialog } from "../ui/dialog.js";
import { Mishap } from "../ui/states.js";
import { hasEnded } from "./model/live.js";
import { refreshRun } from "./model/use-run.js";

interface Props {
  readonly run: Pick<Trace, "id" | "status" | "error" | "stopped">;
  readonly requester?: string;
}

export function RunActions({ run: { id, status, error, stopped }, requester }: Props) {
  const { t } = useTranslation();
  const { user, roles } = useMe();
  const client = useQueryClient();
  const [confirming, setConfirming] = useState(false);
  const act = useMutation({
    mutationFn: (verb: "cancel" | "retry") => send("POST", path`runs/${id}/${verb}`),
    onSettled() {
      setConfirming(false);
      return refreshRun(client, id);
    },
  });
  const isAdmin = roles.includes("admin");
  if (user !== requester && !isAdmin) return null;
  const mayRetry = isAdmin
    ? status === "failed" || status === "blocked"
    : status === "failed" && error?.code !== "rejected";
  return (
    <>
      {mayRetry && !stopped && (
        <button type="button" className="button" disabled={act.isPending} onClick={() => act.mutate("retry")}>
          <RotateCw /> {t("run.retry")}
        </button>
      )}
      {!hasEnded({ status }) && (
        <button type="button" className="button quiet" onClick={() => setConfirming(true)}>
          <Ban /> {t("run.cancel")}
        </button>
      )}
      <Mishap error={act.error} />
      {confirming && (
        <Dialog title={t("run.cancelTitle")} onClose={() => setConfirming(false)}>
          <p>{t("run.cancelHint")}</p>
          <div className="actions">
            <button
              type="button"
              className="button danger"
              disabled={act.isPending}
              onClick={() => act.mutate("cancel")}
            >
              {t("run.cancel")}
            </button>
            <button type="button" className="button" onClick={() => setConfirming(false)}>
              {t("run.keepGoing")}
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
