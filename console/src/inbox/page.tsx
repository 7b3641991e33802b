import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { CheckCheck, ChevronLeft, Inbox } from "lucide-react";
import { useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import { isRefusal } from "../api/client.js";
import { gist } from "../api/json.js";
import { queries } from "../api/queries.js";
import type { InboxAsk, Thread } from "../api/types.js";
import { href, navigate, type Route } from "../shell/route.js";
import { Choice } from "../ui/choice.js";
import { PageHead } from "../ui/facts.js";
import { Empty, Loaded, MorePages, Notice } from "../ui/states.js";
import { When } from "../ui/time.js";
import { AskCard } from "./ask-card.js";
import type { Verb } from "./decide.js";
import { Takeover } from "./takeover.js";

/** What the person has just done, and to what. */
interface Done {
  readonly verb: Verb | "handBack";
  readonly subject: string;
  readonly run?: string;
}

export default function InboxPage({ id, params: { all, thread } }: Route) {
  const { t } = useTranslation();
  const query = useInfiniteQuery(queries.asks(all ? {} : { mine: "true" }));
  const asks = query.data?.pages.flatMap((page) => page.asks) ?? [];
  const [decided, setDecided] = useState<Done>();
  const open = id ?? thread;
  const list = href("inbox", undefined, { all });
  useEffect(() => {
    if (open) setDecided(undefined);
  }, [open]);

  // The next ask is never opened by itself: a second click would approve what nobody has read.
  function afterDecision(done: Done): void {
    setDecided(done);
    navigate(list);
  }

  return (
    <div className="page split-page" data-open={open ? "" : undefined}>
      <PageHead title={t("nav.inbox")} hint={t("inbox.hint")}>
        <Choice
          label={t("inbox.whose")}
          options={[
            { value: "", label: t("inbox.mine") },
            { value: "1", label: t("inbox.all") },
          ]}
          value={all ? "1" : ""}
          onChange={(next) => navigate(href("inbox", undefined, { all: next }))}
        />
      </PageHead>
      {decided && (
        <Notice tone="good">
          {t(`inbox.decided.${decided.verb}`, { subject: decided.subject })}{" "}
          {decided.run && <a href={href("runs", decided.run)}>{t("common.openRun")}</a>}
        </Notice>
      )}
      <Loaded query={query}>
        {() =>
          asks.length === 0 && !open ? (
            <Empty icon={CheckCheck} title={t("inbox.empty")} hint={t("inbox.emptyHint")} />
          ) : (
            <div className="split">
              <div className="card rows">
                {asks.map((ask) => (
                  <Row key={ask.id} ask={ask} to={href("inbox", ask.id, { all })} current={ask.id === id} />
                ))}
                <MorePages query={query} />
              </div>
              <div className="card split-detail">
                <a className="back" href={list}>
                  <ChevronLeft /> {t("nav.inbox")}
                </a>
                {id ? (
                  <Detail key={id} id={id} onDecided={afterDecision} />
                ) : thread ? (
                  <Takeover key={thread} id={thread} onHandedBack={(one) => afterDecision(handedBack(one))} />
                ) : (
                  <Empty icon={Inbox} title={t("inbox.pick")} hint={t("inbox.pickHint")} />
                )}
              </div>
            </div>
          )
        }
      </Loaded>
    </div>
  );
}

function Row({ ask, to, current }: { ask: InboxAsk; to: string; current: boolean }) {
  const { t } = useTranslation();
  const latest = ask.saidSince?.findLast(({ from }) => from === "requester");
  return (
    <a href={to} data-item aria-current={current || undefined}>
      <span className="spread">
        <small>{[t(`asks.${ask.kind}.title`), ask.requester].filter(Boolean).join(" · ")}</small>
        <small>
          <When at={ask.openedAt} />
        </small>
      </span>
      <strong className="clip">{ask.subject}</strong>
      {ask.rejections && (
        <span className="chips">
          <span className="chip" data-tone="bad">
            {t("inbox.rejectedBefore")}
          </span>
        </span>
      )}
      <span className="clamp muted">{gist(ask.context.request)}</span>
      {latest && latest.text !== ask.context.request && (
        <small className="clip">
          {t("inbox.latest")} {gist(latest.text)}
        </small>
      )}
    </a>
  );
}

function handedBack({ name = "" }: Thread): Done {
  return { verb: "handBack", subject: name };
}

function Detail({ id, onDecided }: { id: string; onDecided: (done: Done) => void }) {
  const { t } = useTranslation();
  // Polled, so that it closes when a colleague decides it.
  const query = useQuery({
    ...queries.ask(id),
    refetchInterval: ({ state }) => !isRefusal(state.error, 404, 409) && 5000,
    gcTime: 0,
  });
  // The entry of a conversation is gone once a colleague has handed it back. The conversation stays open here.
  if (query.data?.kind === "takeover") {
    const { thread = "", message } = query.data;
    const note = query.error ? undefined : message;
    return <Takeover id={thread} note={note} onHandedBack={(one) => onDecided(handedBack(one))} />;
  }
  if (isRefusal(query.error, 409))
    return <Empty icon={CheckCheck} title={t("inbox.closed")} hint={query.error?.message ?? ""} />;
  return (
    <Loaded query={query}>
      {(ask) => (
        <AskCard ask={ask} onDecided={(verb) => onDecided({ verb, subject: ask.subject, run: ask.run })} />
      )}
    </Loaded>
  );
}
