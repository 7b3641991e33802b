import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { queries } from "../api/queries.js";
import { useFormats } from "../i18n/format.js";
import { Loaded } from "../ui/states.js";
import { Cost } from "../ui/usage.js";

/** An agent's versions stand together, each by the call, since they have served different numbers of them. */
export function PromptVersions({ days }: { days: number }) {
  const { t } = useTranslation();
  const { compact } = useFormats();
  const query = useQuery(queries.prompts(days));
  return (
    <section className="card chart">
      <h2>{t("overview.prompts")}</h2>
      <Loaded query={query}>
        {({ rows }) =>
          rows.length === 0 ? (
            <p className="muted">{t("overview.noCalls")}</p>
          ) : (
            <table className="table costs">
              <thead>
                <tr>
                  <th>{t("overview.version")}</th>
                  <th className="number">{t("usage.calls")}</th>
                  <th className="number">{t("overview.inputPerCall")}</th>
                  <th className="number">{t("overview.outputPerCall")}</th>
                  <th className="number">{t("overview.costPerCall")}</th>
                </tr>
              </thead>
              <tbody>
                {rows
                  .filter(({ modelCalls }) => modelCalls > 0)
                  .toSorted((a, b) => a.key.localeCompare(b.key))
                  .map(({ key, modelCalls, inputTokens, outputTokens, usd }) => (
                    <tr key={key}>
                      <td>
                        {key.split("@")[0]} <span className="literal muted">{key.split("@")[1]}</span>
                      </td>
                      <td className="number">{compact(modelCalls)}</td>
                      <td className="number">{compact(inputTokens / modelCalls)}</td>
                      <td className="number">{compact(outputTokens / modelCalls)}</td>
                      <td className="number">
                        <Cost usd={usd === null ? null : usd / modelCalls} />
                      </td>
                    </tr>
                  ))}
              </tbody>
            </table>
          )
        }
      </Loaded>
    </section>
  );
}
