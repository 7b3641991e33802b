import { ChevronLeft, ChevronRight } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { RunHistory } from "../api/types.js";
import { useFormats } from "../i18n/format.js";
import { useWord } from "../i18n/word.js";
import { setParams } from "../shell/route.js";

/** Each position costs the server a replay, so a drag asks only where it rests. */
const REST_MS = 80;

const TELLING = /^(ask\.|task\.(done|failed|skipped|cancelled)|attempt\.(failed|held)|turn\.|model\.)/;

interface Props {
  readonly commits: RunHistory["commits"];
  /** The event up to which the run is shown. Without one, it is the present. */
  readonly at?: number;
  /** The person is about to use it. */
  onReach(): void;
}

export function JournalSlider({ commits, at, onReach }: Props) {
  const { t } = useTranslation();
  const { dateTime, count } = useFormats();
  const word = useWord();
  const [dragged, setDragged] = useState<number>();
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  // One position past the last commit stands for the present.
  const present = commits.length;
  const found = at === undefined ? -1 : commits.findIndex(({ seq }) => seq >= at);
  const index = dragged ?? (found < 0 ? present : found);
  const commit = commits[index];
  const event = commit?.events.find(({ type }) => TELLING.test(type)) ?? commit?.events[0];
  const caption = event
    ? `${word("event", event.type)} ${event.path?.split("/").at(-1) ?? ""}`
    : t("journal.now");

  function move(to: number): void {
    setDragged(to);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => {
      setParams({ at: commits[to]?.seq });
      setDragged(undefined);
    }, REST_MS);
  }

  return (
    <div className="journal" data-past={commit ? "" : undefined} onPointerEnter={onReach}>
      <button
        type="button"
        className="button quiet icon"
        aria-label={t("journal.back")}
        disabled={index <= 0}
        onClick={() => move(index - 1)}
      >
        <ChevronLeft />
      </button>
      <input
        type="range"
        min={0}
        max={present}
        value={index}
        aria-label={t("journal.title")}
        aria-valuetext={caption}
        onFocus={onReach}
        onChange={({ target }) => move(target.valueAsNumber)}
      />
      <button
        type="button"
        className="button quiet icon"
        aria-label={t("journal.forward")}
        disabled={!commit}
        onClick={() => move(index + 1)}
      >
        <ChevronRight />
      </button>
      <div className="journal-caption" title={commit && dateTime(commit.at)}>
        <span className="clip">{caption}</span>
        <small>
          {commit ? (
            <>
              {`${count(index + 1)} / ${count(present)} · `}
              <button type="button" className="link" onClick={() => move(present)}>
                {t("journal.toNow")}
              </button>
            </>
          ) : (
            t("journal.hint")
          )}
        </small>
      </div>
    </div>
  );
}
