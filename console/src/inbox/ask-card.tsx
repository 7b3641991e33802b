import "./ask-card.css";
import { useTranslation } from "react-i18next";
import { tryJson } from "../../../src/core/outside-json.js";
import { gist } from "../api/json.js";
import type { InboxAsk } from "../api/types.js";
import { href } from "../shell/route.js";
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
  const { kind, subject, message, input, context, to, escalateTo, expiresAt } = ask;
  const title = t(`asks.${kind}.title`);
  // An escalation's input only repeats its message.
  const shown = kind === "escalation" || (brief && ask.barred) ? undefined : input;
  return (
    <article className="ask-card" data-brief={brief || undefined} aria-label={title}>
      <div>
        <span className="chip" data-tone="warn">
          {title}
        </span>
        <h2>{subject}</h2>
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
        </>
      )}
      <Decide ask={ask} onDecided={onDecided} />
    </article>
  );
}

/** The request comes as text, which is JSON unless it was text to begin with or has been cut short. */
function Request({ text }: { text: string }) {
  const value = text.startsWith("{") ? tryJson(text) : text;
  return value === undefined ? <Text text={gist(text)} /> : <Value value={value} />;
}
