import { useTranslation } from "react-i18next";
import { pretty } from "../api/json.js";
import type { Ask } from "../api/types.js";
import { href } from "../shell/route.js";
import { Notice } from "../ui/states.js";
import { When } from "../ui/time.js";
import { Text, Value } from "../ui/value.js";

/** Who has already said no, so that nobody overrules a colleague without knowing. */
export function Rejections({ ask }: { ask: Ask }) {
  const { t } = useTranslation();
  if (!ask.rejections) return null;
  return (
    <Notice tone="bad">
      <strong>{t("inbox.rejectedBefore")}</strong>
      {ask.rejections.map(({ run, subject, input, by, reason, at }) => (
        <div key={`${run} ${at} ${by}`} className="rejection">
          <div>
            {t("verdict.rejected", { by })} · <When at={at} />
            {subject !== ask.subject && ` · ${subject}`}
            {run !== ask.run && (
              <>
                {" · "}
                <a href={href("runs", run)}>{t("inbox.earlierRun")}</a>
              </>
            )}
          </div>
          <q>
            <Text text={reason} />
          </q>
          {input !== undefined && pretty(input) !== pretty(ask.input ?? null) && (
            <details>
              <summary>{t("inbox.rejectedInput")}</summary>
              <Value value={input} />
            </details>
          )}
        </div>
      ))}
    </Notice>
  );
}
