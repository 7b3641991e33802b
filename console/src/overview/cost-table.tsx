import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { queries } from "../api/queries.js";
import type { CostList } from "../api/types.js";
import { useFormats } from "../i18n/format.js";
import { Bar } from "../ui/facts.js";
import { Loaded } from "../ui/states.js";
import { Cost } from "../ui/usage.js";

type Row = CostList["rows"][number];

const tokensOf = (row: Row): number => row.inputTokens + row.outputTokens;

export function CostTable({ by, days }: { by: "agent" | "model"; days: number }) {
  const { t } = useTranslation();
  const query = useQuery(queries.cost(by, days));
  return (
    <section className="card chart">
      <h2>{t(`overview.costBy.${by}`)}</h2>
      <Loaded query={query}>
        {({ rows }) =>
          rows.length > 0 ? <Rows rows={rows} by={by} /> : <p className="muted">{t("overview.noCalls")}</p>
        }
      </Loaded>
    </section>
  );
}

function Rows({ rows, by }: { rows: readonly Row[]; by: "agent" | "model" }) {
  const { t } = useTranslation();
  const { compact } = useFormats();
  // Bars compare money only where every row has a price.
  const size = rows.every(({ usd }) => usd) ? (row: Row) => row.usd ?? 0 : tokensOf;
  const most = Math.max(...rows.map(size)) || 1;
  return (
    <table className="table costs">
      <thead>
        <tr>
          <th>{t(`common.${by}`)}</th>
          <th className="number">{t("usage.calls")}</th>
          <th className="number">{t("usage.tokens")}</th>
          <th className="number">{t("usage.cost")}</th>
        </tr>
      </thead>
      <tbody>
        {rows
          .toSorted((a, b) => size(b) - size(a))
          .map((row) => (
            <tr key={row.key}>
              <td>
                <span className="clip">{row.key}</span>
                <Bar share={size(row) / most} />
              </td>
              <td className="number">{compact(row.modelCalls)}</td>
              <td className="number">{compact(tokensOf(row))}</td>
              <td className="number">
                <Cost usd={row.usd} />
              </td>
            </tr>
          ))}
      </tbody>
    </table>
  );
}
