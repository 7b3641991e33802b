import "./memory.css";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Eraser } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { get, request } from "../api/client.js";
import type { Fact, Remembered } from "../api/types.js";
import { Dialog } from "../ui/dialog.js";
import { PageHead } from "../ui/facts.js";
import { SearchBox } from "../ui/search-box.js";
import { Loaded, Mishap } from "../ui/states.js";
import { When } from "../ui/time.js";
import { FactCard } from "./fact-card.js";

export default function MemoryPage() {
  const { t } = useTranslation();
  const [clearing, setClearing] = useState(false);
  const [query, setQuery] = useState("");
  const facts = useQuery({ queryKey: ["memory"], queryFn: () => get<{ facts: Fact[] }>("memory") });
  return (
    <div className="page">
      <PageHead title={t("nav.memory")} hint={t("memory.hint")}>
        <button type="button" className="button quiet" onClick={() => setClearing(true)}>
          <Eraser /> {t("memory.clear")}
        </button>
      </PageHead>
      <section className="section">
        <h2>{t("memory.facts")}</h2>
        <Loaded query={facts}>
          {({ facts }) =>
            facts.length > 0 ? (
              facts.map((fact) => <FactCard key={fact.topic} fact={fact} />)
            ) : (
              <p className="card remembered muted">{t("memory.noFacts")}</p>
            )
          }
        </Loaded>
      </section>
      <section className="section">
        <h2>{t("memory.said")}</h2>
        <SearchBox label={t("memory.search")} value={query} onChange={setQuery} main />
        {query.trim() && <Found query={query} />}
      </section>
      {clearing && <Clear onClose={() => setClearing(false)} />}
    </div>
  );
}

function Found({ query }: { query: string }) {
  const { t } = useTranslation();
  const found = useQuery({
    queryKey: ["memory", query],
    queryFn: ({ signal }) => get<{ found: Remembered[] }>("memory/search", { query }, signal),
  });
  return (
    <Loaded query={found}>
      {({ found }) =>
        found.length > 0 ? (
          found.map(({ text, at, thread }) => (
            <article key={`${thread} ${at} ${text}`} className="card remembered">
              <p className="text">{text}</p>
              <small className="muted">
                <When at={at} />
              </small>
            </article>
          ))
        ) : (
          <p className="muted">{t("memory.nothingFound")}</p>
        )
      }
    </Loaded>
  );
}

function Clear({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const client = useQueryClient();
  const clear = useMutation({
    mutationFn: () => request("memory", { method: "DELETE" }),
    async onSuccess() {
      await client.invalidateQueries({ queryKey: ["memory"] });
      onClose();
    },
  });
  return (
    <Dialog title={t("memory.clear")} onClose={onClose}>
      <p>{t("memory.clearHint")}</p>
      <Mishap error={clear.error} />
      <div className="actions">
        <button
          type="button"
          className="button danger"
          disabled={clear.isPending}
          onClick={() => clear.mutate()}
        >
          {t("memory.clear")}
        </button>
      </div>
    </Dialog>
  );
}
