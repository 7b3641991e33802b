import { useTranslation } from "react-i18next";
import type { RecordList } from "../api/types.js";
import { useFormats } from "../i18n/format.js";
import { Bar } from "../ui/facts.js";

/** The weakest come first. */
export function Records({ records }: RecordList) {
  const { t } = useTranslation();
  const { compact, percent } = useFormats();
  if (records.length === 0) return <p className="card lesson muted">{t("learning.noRecords")}</p>;
  return (
    <div className="card">
      <table className="table records">
        <thead>
          <tr>
            <th>{t("learning.member")}</th>
            <th>{t("learning.chance")}</th>
            <th>{t("learning.why")}</th>
          </tr>
        </thead>
        <tbody>
          {records
            .toSorted((a, b) => a.chance - b.chance)
            .map(({ for: assigner, member, isChain, good, bad, chance, weak, weakFor }) => (
              <tr key={`${assigner} ${member}`}>
                <td>
                  {member} <span className="muted">{t("learning.for", { name: assigner })}</span>
                </td>
                <td>
                  {percent(chance)}
                  <Bar share={chance} />
                </td>
                <td>
                  {t(isChain ? "learning.chainResults" : "learning.results", {
                    good: compact(good),
                    bad: compact(bad),
                  })}{" "}
                  {weak && <strong>{t(isChain ? "learning.weakChain" : "learning.weak")}</strong>}
                  {weakFor && <strong>{t("learning.weakFor", { people: weakFor.join(", ") })}</strong>}
                </td>
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}
