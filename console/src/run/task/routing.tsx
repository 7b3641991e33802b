import { useTranslation } from "react-i18next";
import { useFormats } from "../../i18n/format.js";
import { useWord } from "../../i18n/word.js";
import { Bar, Fact, Facts, Section } from "../../ui/facts.js";
import { CorrectRouting } from "./correct-routing.js";
import type { SectionProps } from "./sections.js";

export function Routing({ task: { path, routing } }: Pick<SectionProps, "task">) {
  const { t } = useTranslation();
  const { count } = useFormats();
  const word = useWord();
  if (!routing) return null;
  const scores = Object.entries(routing.scores).sort(([, a], [, b]) => b - a);
  const best = Math.max(1, scores[0]?.[1] ?? 0);
  return (
    <Section title={t("routing.title")}>
      <Facts>
        <Fact name={t("routing.choice")}>{routing.choice}</Fact>
        <Fact name={t("routing.stage")}>{word("stage", routing.stage)}</Fact>
        <Fact name={t("routing.reason")}>{routing.reason}</Fact>
        <Fact name={t("routing.corrected")}>
          {routing.corrected && t("routing.correction", routing.corrected)}
        </Fact>
      </Facts>
      {scores.slice(0, 10).map(([member, score]) => (
        <div key={member} className="scored">
          <span className="clip">{member}</span>
          <Bar share={score / best} />
          <small>{count(score)}</small>
        </div>
      ))}
      {routing.choice && <CorrectRouting task={path} choices={routing.choices} />}
    </Section>
  );
}
