import "./thread.css";
import { ArrowUp } from "lucide-react";
import type { KeyboardEvent } from "react";
import { useTranslation } from "react-i18next";
import type { Draft } from "./draft.js";

interface Props {
  readonly draft: Draft;
  readonly label: string;
  readonly placeholder: string;
  /** Whether there is something to send even without text. */
  readonly hasFiles?: boolean;
  onSend(text: string): void;
}

export function MessageBox({ draft, label, placeholder, hasFiles, onSend }: Props) {
  const { t } = useTranslation();
  const { text, outbox } = draft.state;
  const isReady = hasFiles || text.trim() !== "";

  function onKeyDown(event: KeyboardEvent): void {
    // Enter also picks a word in an input method. Safari marks that with key code 229 only.
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || event.keyCode === 229)
      return;
    event.preventDefault();
    if (isReady) onSend(text);
  }

  return (
    <>
      {outbox.length > 0 && (
        <small className="clip" role="status">
          {t("thread.sending")} {outbox.map((one) => one.text).join(" · ")}
        </small>
      )}
      <div className="message-box">
        <textarea
          rows={2}
          data-shortcut="/"
          aria-label={label}
          placeholder={placeholder}
          value={text}
          onChange={({ target }) => draft.set({ text: target.value })}
          onKeyDown={onKeyDown}
        />
        <button
          type="button"
          className="button primary icon"
          aria-label={t("common.send")}
          disabled={!isReady}
          onClick={() => onSend(text)}
        >
          <ArrowUp />
        </button>
      </div>
    </>
  );
}
