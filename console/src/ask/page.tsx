import "./ask.css";
import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Bot, History, Plus } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { gist } from "../api/json.js";
import { queries } from "../api/queries.js";
import { href, type Route } from "../shell/route.js";
import { Empty, Loaded, MorePages } from "../ui/states.js";
import { When } from "../ui/time.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";

export default function AskPage({ id, params }: Route) {
  const { t } = useTranslation();
  const query = useQuery(queries.agents());
  const leads = query.data?.agents.filter(({ exposed }) => exposed) ?? [];
  return (
    <div className="ask">
      <Threads key={id} current={id} />
      <div className="chat" data-new={id ? undefined : ""}>
        <Loaded query={query}>
          {() =>
            !id && leads.length === 0 ? (
              <Empty icon={Bot} title={t("ask.nobody")} hint={t("ask.nobodyHint")} />
            ) : (
              <>
                {id ? (
                  <Conversation key={id} id={id} />
                ) : (
                  <div className="chat-start">
                    <h1>{t("ask.title")}</h1>
                    <p className="muted">{t("ask.hint")}</p>
                  </div>
                )}
                <div className="chat-foot">
                  <Composer leads={leads} preferred={params.to} thread={id} />
                </div>
              </>
            )
          }
        </Loaded>
      </div>
    </div>
  );
}

function Threads({ current }: { current?: string }) {
  const { t } = useTranslation();
  const query = useInfiniteQuery(queries.threads());
  const threads = query.data?.pages.flatMap((page) => page.threads) ?? [];
  // On a narrow screen the list is behind a button.
  const [open, setOpen] = useState(false);
  return (
    <aside className="threads" aria-label={t("ask.threads")} data-open={open || undefined}>
      <div className="actions">
        <button
          type="button"
          className="button threads-toggle"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <History /> {t("ask.threads")}
        </button>
        <a className="button" href={href("ask")}>
          <Plus /> {t("ask.new")}
        </a>
      </div>
      <div className="rows">
        <Loaded query={query}>
          {() => (
            <>
              {threads.length === 0 && <small>{t("ask.noThreads")}</small>}
              {threads.map(({ id, title, updatedAt }) => (
                <a key={id} href={href("ask", id)} data-item aria-current={id === current || undefined}>
                  <span className="clip">{gist(title) || t("ask.untitled")}</span>
                  <small>
                    <When at={updatedAt} />
                  </small>
                </a>
              ))}
            </>
          )}
        </Loaded>
        <MorePages query={query} />
      </div>
    </aside>
  );
}
