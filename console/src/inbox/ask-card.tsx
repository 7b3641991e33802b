import "./ask-card.css";
import { useTranslation } from "react-i18next";
import { tryJson } from "../../../src/core/outside-json.js";
import { gist } from "../api/json.js";
import type { InboxAsk } from "../api/types.js";
import { href } from "../shell/route.js";
import { ThreadLink } from "../thread/thread-link.js";
import { Transcript } from "../thread/transcript.js";
import { Fact, Facts, Section } from "../ui/facts.js";
import { When } from "../ui/time.js";
import { Text, Value, ValueSection } from "../ui/value.js";
import { Decide, type Verb } from "./decide.js";
import { Rejections } from "./rejections.js";

interface Props {
  readonly ask: InboxAsk;
  /** Beside its run, which already says what led to it. */
  readonly brief?: boolean;
  onDecided?(verb: Verb): void;
}

export function AskCard({ ask, brief, onDecided }: Props) {
  const { t } = useTranslation();
  const { kind, saidSince, input, context, to, escalateTo, expiresAt } = ask;
  const title = t(`asks.${kind}.title`);
  const [heading, message] = wordsOf(ask);
  // The input of these only repeats their message.
  const shown = kind === "escalation" || kind === "confirm" || (brief && ask.barred) ? undefined : input;
  const since = saidSince && (
    <Section title={t("inbox.saidSince")}>
      <Transcript label={t("inbox.saidSince")} messages={saidSince} />
    </Section>
  );
  return (
    <article className="ask-card" data-brief={brief || undefined} aria-label={title}>
      <div>
        <span className="chip" data-tone="warn">
          {title}
        </span>
        <h2>{heading}</h2>
        <Text text={message} />
      </div>
      <Rejections ask={ask} />
      <ValueSection title={t(kind === "approval" ? "inbox.arguments" : "inbox.details")} value={shown} />
      {!brief && (
        <>
          <Section
            title={t("inbox.why")}
            aside={<a href={href("runs", ask.run, { task: ask.path })}>{t("common.openRun")}</a>}
          >
            <Request text={context.request} />
          </Section>
          {since}
          <Facts>
            <Fact name={t("plan.goal")}>{context.goal}</Fact>
            <Fact name={t("task.title")}>{context.task}</Fact>
            <Fact name={t("common.requester")}>{ask.requester}</Fact>
            <Fact name={t("inbox.to")}>{to}</Fact>
            <Fact name={t("inbox.opened")}>
              <When at={ask.openedAt} />
            </Fact>
            <Fact name={escalateTo ? t("inbox.escalates", { to: escalateTo }) : t("inbox.expires")}>
              {expiresAt && <When at={expiresAt} />}
            </Fact>
          </Facts>
          {ask.thread && <ThreadLink id={ask.thread} />}
        </>
      )}
      {brief && !ask.barred && since}
      <Decide ask={ask} onDecided={onDecided} />
    </article>
  );
}

/** The message of an approval names its tool, and the card should do so only once. */
function wordsOf({ kind, subject, message, barred, input }: InboxAsk): [heading: string, body: string] {
  if (kind !== "approval") return [subject, message];
  // All that a requester is told is that it waits, which the notice below says too.
  if (barred && input === undefined) return [subject, ""];
  const [, question, rest = ""] = /^([^?？\n]{1,80}[?？])\s*(.*)$/s.exec(message) ?? [];
  return question?.includes(subject) ? [question, rest] : [subject, message];
}

/** The request comes as text, which is JSON unless it was text to begin with or has been cut short. */
function Request({ text }: { text: string }) {
  const value = text.startsWith("{") ? tryJson(text) : text;
  return value === undefined ? <Text text={gist(text)} /> : <Value value={value} />;
}
