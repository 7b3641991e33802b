import { useTranslation } from "react-i18next";
import { useFormats } from "../../i18n/format.js";
import { useWord } from "../../i18n/word.js";
import { Fact, Facts } from "../../ui/facts.js";
import { Value, ValueSection } from "../../ui/value.js";
import type { SectionProps } from "./sections.js";

export function PlanNotes({ tree, task }: SectionProps) {
  const { t } = useTranslation();
  const { count } = useFormats();
  const word = useWord();
  const view = tree.plans.get(task.path);
  if (!view) return null;
  const { source, estimate, repairs, plan } = view;
  return (
    <>
      <Facts>
        <Fact name={t("plan.source")}>{word("source", source)}</Fact>
        <Fact name={t("plan.estimate")}>{estimate.tokens > 0 && count(estimate.tokens)}</Fact>
        <Fact name={t("plan.repairs")}>{repairs.length > 0 && <Value value={repairs} />}</Fact>
      </Facts>
      <ValueSection title={t("plan.title")} value={plan} />
    </>
  );
}
