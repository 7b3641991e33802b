import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Check, Trash2 } from "lucide-react";
import { useTranslation } from "react-i18next";
import { send } from "../api/client.js";
import type { TemplateList } from "../api/types.js";
import { path } from "../api/urls.js";
import { useFormats } from "../i18n/format.js";
import { Fact, Facts, Section } from "../ui/facts.js";
import { Mishap } from "../ui/states.js";

type Template = TemplateList["templates"][number];

const STATUS = {
  proposed: { tone: "warn", label: "learning.proposed" },
  "in-use": { tone: "good", label: "learning.inUse" },
  retired: { tone: undefined, label: "learning.retired" },
} as const;

export function TemplateCard({ template, decides }: { template: Template; decides: boolean }) {
  const { t } = useTranslation();
  const { count } = useFormats();
  const client = useQueryClient();
  const { id, team, plan, writes, wordings, reused, saved, wouldSave } = template;
  const proposed = template.status === "proposed";
  // Only the wordings on the screen are accepted, and not one that has come since.
  const waiting = wordings.filter(({ acceptedBy }) => acceptedBy === undefined).map((wording) => wording.id);
  const act = useMutation({
    mutationFn: (verb: "accept" | "drop") =>
      send("POST", path`templates/${id}/${verb}`, verb === "accept" ? { wordings: waiting } : {}),
    onSettled: () => client.invalidateQueries({ queryKey: ["templates"] }),
  });
  return (
    <article className="card lesson">
      <div className="spread">
        <span className="chips">
          <strong>{team}</strong>
          <span className="chip" data-tone={STATUS[template.status].tone}>
            {t(STATUS[template.status].label)}
          </span>
          <span className="chip">{t(writes ? "learning.writes" : "learning.reads")}</span>
        </span>
        <Facts inline>
          <Fact name={t("learning.wouldSave")}>{wouldSave > 0 && count(wouldSave)}</Fact>
          <Fact name={t("learning.reused")}>{reused > 0 && count(reused)}</Fact>
          <Fact name={t("learning.saved")}>{saved > 0 && count(saved)}</Fact>
        </Facts>
      </div>
      {template.status === "retired" && <p className="muted">{t("learning.retiredHint", { id })}</p>}
      <div className="lesson-parts">
        <Section title={t("learning.wordings")}>
          <ul>
            {wordings.map(({ id, text, planned, acceptedBy }) => (
              <li key={id}>
                <span className="text">{text}</span>
                <small className="muted">
                  {t("learning.planned", { count: planned })}
                  {acceptedBy !== undefined && ` · ${t("learning.acceptedBy", { name: acceptedBy })}`}
                </small>
              </li>
            ))}
          </ul>
        </Section>
        <Section title={t("learning.plan")}>
          <ul>
            {plan.tasks.map(
              ({ task_id, assignee, description, input, each, where, when, depends_on = [] }) => (
                <li key={task_id}>
                  <span className="text literal">
                    {task_id}: <strong>{assignee}</strong> {JSON.stringify(input)}
                  </span>
                  <small className="muted text">
                    {[
                      description,
                      each && t("learning.each", { list: each }),
                      where && t("learning.where", { condition: where }),
                      when && t("learning.when", { condition: when }),
                      depends_on.length > 0 && t("learning.after", { tasks: depends_on.join(", ") }),
                    ]
                      .filter(Boolean)
                      .join(" · ")}
                  </small>
                </li>
              ),
            )}
            {plan.constraints?.map((constraint) => (
              <li key={constraint} className="text">
                {constraint}
              </li>
            ))}
          </ul>
        </Section>
      </div>
      <Mishap error={act.error} />
      {decides && (
        <div className="actions">
          {proposed && (
            <button
              type="button"
              className="button primary"
              disabled={act.isPending}
              onClick={() => act.mutate("accept")}
            >
              <Check /> {t("learning.accept")}
            </button>
          )}
          <button
            type="button"
            className="button quiet"
            disabled={act.isPending}
            onClick={() => act.mutate("drop")}
          >
            <Trash2 /> {t("learning.drop")}
          </button>
        </div>
      )}
    </article>
  );
}
