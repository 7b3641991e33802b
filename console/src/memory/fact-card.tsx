import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Check, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { request, send } from "../api/client.js";
import type { Fact } from "../api/types.js";
import { path } from "../api/urls.js";
import { href } from "../shell/route.js";
import { Mishap } from "../ui/states.js";
import { When } from "../ui/time.js";

export function FactCard({ fact: { topic, text, at, source } }: { fact: Fact }) {
  const { t } = useTranslation();
  const client = useQueryClient();
  const [draft, setDraft] = useState<string>();
  const route = path`memory/facts/${topic}`;
  const change = useMutation({
    mutationFn: (to: string | null) =>
      to === null ? request(route, { method: "DELETE" }) : send("PATCH", route, { text: to }),
    async onSuccess() {
      await client.invalidateQueries({ queryKey: ["memory"] });
      setDraft(undefined);
    },
  });
  return (
    <article className="card remembered">
      <strong>{topic}</strong>
      {draft === undefined ? (
        <p className="text">{text}</p>
      ) : (
        <textarea aria-label={topic} value={draft} onChange={({ target }) => setDraft(target.value)} />
      )}
      <small className="muted">
        <When at={at} />
        {" · "}
        {source.run === undefined ? (
          t("memory.correctedBy", { name: source.by })
        ) : (
          <a href={href("runs", source.run)}>{t("memory.source")}</a>
        )}
      </small>
      <Mishap error={change.error} />
      <div className="actions">
        {draft === undefined ? (
          <button type="button" className="button quiet" onClick={() => setDraft(text)}>
            <Pencil /> {t("memory.correct")}
          </button>
        ) : (
          <button
            type="button"
            className="button primary"
            disabled={change.isPending || !draft.trim()}
            onClick={() => (draft === text ? setDraft(undefined) : change.mutate(draft))}
          >
            <Check /> {t("memory.save")}
          </button>
        )}
        <button
          type="button"
          className="button quiet"
          disabled={change.isPending}
          onClick={() => change.mutate(null)}
        >
          <Trash2 /> {t("memory.delete")}
        </button>
      </div>
    </article>
  );
}
