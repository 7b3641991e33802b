import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Ban, RotateCw } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { send } from "../api/client.js";
import { useMe } from "../api/queries.js";
import type { RunStatus } from "../api/types.js";
import { path } from "../api/urls.js";
import { Dialog } from "../ui/dialog.js";
import { Mishap } from "../ui/states.js";
import { hasEnded } from "./model/live.js";
import { refreshRun } from "./model/use-run.js";

export function RunActions({ id, status, requester }: { id: string; status: RunStatus; requester?: string }) {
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
  if (user !== requester && !roles.includes("admin")) return null;
  return (
    <>
      {(status === "failed" || status === "blocked") && (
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
