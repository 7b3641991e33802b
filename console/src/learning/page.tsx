import "./learning.css";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Eraser } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { send } from "../api/client.js";
import { queries, useMe } from "../api/queries.js";
import { Choice } from "../ui/choice.js";
import { Dialog } from "../ui/dialog.js";
import { PageHead } from "../ui/facts.js";
import { Loaded, Mishap } from "../ui/states.js";
import { Records } from "./records.js";
import { TemplateCard } from "./template-card.js";

const KINDS = ["templates", "records", "corrections", "all"] as const;

export default function LearningPage() {
  const { t } = useTranslation();
  const decides = useMe().roles.includes("admin");
  const [resetting, setResetting] = useState(false);
  const templates = useQuery(queries.templates());
  const records = useQuery(queries.records());
  return (
    <div className="page">
      <PageHead title={t("nav.learning")} hint={t("learning.hint")}>
        {decides && (
          <button type="button" className="button quiet" onClick={() => setResetting(true)}>
            <Eraser /> {t("learning.reset")}
          </button>
        )}
      </PageHead>
      <section className="section">
        <h2>{t("learning.templates")}</h2>
        <p className="muted">{t("learning.templatesHint")}</p>
        <Loaded query={templates}>
          {({ templates, total }) => (
            <>
              {templates.map((template) => (
                <TemplateCard key={template.id} template={template} decides={decides} />
              ))}
              {total === 0 && <p className="card lesson muted">{t("learning.noTemplates")}</p>}
              {total > templates.length && (
                <p className="muted">{t("learning.firstOf", { shown: templates.length, total })}</p>
              )}
            </>
          )}
        </Loaded>
      </section>
      <section className="section">
        <h2>{t("learning.records")}</h2>
        <p className="muted">{t("learning.recordsHint")}</p>
        <Loaded query={records}>{({ records }) => <Records records={records} />}</Loaded>
      </section>
      {resetting && <Reset onClose={() => setResetting(false)} />}
    </div>
  );
}

function Reset({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const client = useQueryClient();
  const [what, setWhat] = useState<(typeof KINDS)[number]>("records");
  const reset = useMutation({
    mutationFn: () => send("POST", "learning/reset", { what }),
    async onSuccess() {
      await client.invalidateQueries();
      onClose();
    },
  });
  return (
    <Dialog title={t("learning.resetTitle")} onClose={onClose}>
      <p>{t("learning.resetHint")}</p>
      <Choice<typeof what>
        label={t("learning.resetTitle")}
        options={KINDS.map((value) => ({ value, label: t(`learning.${value}`) }))}
        value={what}
        onChange={setWhat}
      />
      <Mishap error={reset.error} />
      <div className="actions">
        <button
          type="button"
          className="button danger"
          disabled={reset.isPending}
          onClick={() => reset.mutate()}
        >
          {t("learning.forget")}
        </button>
      </div>
    </Dialog>
  );
}
