import { useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import { useFormats } from "../i18n/format.js";

/** The time, read again at this interval. Without one it stands still. */
export function useNow(everyMs?: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (everyMs === undefined) return;
    setNow(Date.now());
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export function When({ at }: { at: string }) {
  const { t } = useTranslation();
  const format = useFormats();
  const ahead = Date.parse(at) - useNow(30_000);
  return (
    <time dateTime={at} title={format.dateTime(at)}>
      {Math.abs(ahead) < 60_000 ? t("common.justNow") : format.fromNow(ahead)}
    </time>
  );
}
