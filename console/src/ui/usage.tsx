import { useTranslation } from "react-i18next";
import type { Usage } from "../api/types.js";
import { useFormats } from "../i18n/format.js";
import { Fact } from "./facts.js";

/** A model with no known price makes the cost unknown, never zero. */
export function Cost({ usd }: { usd: number | null }) {
  const { t } = useTranslation();
  const format = useFormats();
  return usd === null ? t("usage.unpriced") : format.usd(usd);
}

export function UsageFacts({ usage }: { usage: Usage }) {
  const { t } = useTranslation();
  const { count } = useFormats();
  const { modelCalls, inputTokens, outputTokens, usd, estimated } = usage;
  const tokens = t("usage.inOut", { input: count(inputTokens), output: count(outputTokens) });
  return (
    <>
      <Fact name={t("usage.calls")}>{count(modelCalls)}</Fact>
      <Fact name={t("usage.tokens")}>
        {modelCalls > 0 && (estimated ? t("usage.estimated", { tokens }) : tokens)}
      </Fact>
      <Fact name={t("usage.cost")}>{modelCalls > 0 && <Cost usd={usd} />}</Fact>
    </>
  );
}
