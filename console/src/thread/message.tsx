import "./thread.css";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { tryJson } from "../../../src/core/outside-json.js";
import { proseOf } from "../api/json.js";
import type { Json, ThreadMessage } from "../api/types.js";
import { Prose } from "../ui/prose.js";
import { When } from "../ui/time.js";
import { Text, Value } from "../ui/value.js";

/** `children` are what can be done about it. */
export function Message({ message, children }: { message: ThreadMessage; children?: ReactNode }) {
  const { t } = useTranslation();
  const { from, by, at } = message;
  return (
    <div className="message" data-from={from}>
      <div className="bubble">
        <Content message={message} />
        {children}
      </div>
      <small>
        {from === "staff" ? t("thread.staff", { by }) : by} · <When at={at} />
      </small>
    </div>
  );
}

/** Only an answer is read as Markdown. A question or a confirmation may quote anybody. */
function Content({ message: { from, text, ask } }: { message: ThreadMessage }) {
  if (from === "staff" || ask) return <Text text={text} />;
  const value = valueIn(text);
  const prose = proseOf(value);
  return prose && from === "system" ? <Prose text={prose} /> : <Value value={prose ?? value} />;
}

/** A form's fields and a structured result come as compact JSON. Anything else is shown as it was typed. */
function valueIn(text: string): Json {
  const value = /^[[{]/.test(text) ? tryJson(text) : undefined;
  return value !== undefined && JSON.stringify(value) === text ? value : text;
}
