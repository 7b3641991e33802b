import { useMutation, useQueryClient } from "@tanstack/react-query";
import { use } from "react";
import { useTranslation } from "react-i18next";
import { send } from "../../api/client.js";
import { useMe } from "../../api/queries.js";
import type * as Api from "../../api/types.js";
import { path } from "../../api/urls.js";
import { Mishap } from "../../ui/states.js";
import { refreshRun } from "../model/use-run.js";
import { RunId } from "../task-link.js";

/** The run stands as it is. The router learns from the correction. */
export function CorrectRouting({ task, choices }: { task: string; choices: readonly string[] }) {
  const { t } = useTranslation();
  const run = use(RunId);
  const client = useQueryClient();
  const correct = useMutation({
    mutationFn: (body: Api.CorrectRouting) => send("POST", path`runs/${run}/routing`, body),
    onSuccess: () => refreshRun(client, run),
  });
  if (!useMe().roles.includes("approver") || choices.length < 2) return null;
  return (
    <>
      <form
        className="inline-form"
        action={(form) => correct.mutate({ member: String(form.get("member")), path: task })}
      >
        <select name="member" required aria-label={t("routing.shouldHave")}>
          <option value="">{t("routing.shouldHave")}</option>
          {choices.map((member) => (
            <option key={member}>{member}</option>
          ))}
        </select>
        <button type="submit" className="button" disabled={correct.isPending}>
          {t("routing.correct")}
        </button>
      </form>
      <Mishap error={correct.error} />
    </>
  );
}
