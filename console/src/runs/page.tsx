import "./runs.css";
import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { SearchX, Workflow } from "lucide-react";
import { useTranslation } from "react-i18next";
import { gist } from "../api/json.js";
import { queries } from "../api/queries.js";
import type { RunSummary } from "../api/types.js";
import { useFormats } from "../i18n/format.js";
import { href, type Route } from "../shell/route.js";
import { PageHead } from "../ui/facts.js";
import { Empty, Loaded, MorePages } from "../ui/states.js";
import { Status } from "../ui/status.js";
import { When } from "../ui/time.js";
import { Cost } from "../ui/usage.js";
import { Filters } from "./filters.js";

export default function RunsPage({ params: { search, status, name, requester } }: Route) {
  const { t } = useTranslation();
  const filter = { search, status, name, requester };
  const query = useInfiniteQuery({ ...queries.runs(filter), placeholderData: keepPreviousData });
  const runs = query.data?.pages.flatMap((page) => page.runs) ?? [];
  const none = Object.values(filter).some(Boolean) ? (
    <Empty icon={SearchX} title={t("runs.noMatch")}>
      <a className="button" href={href("runs")}>
        {t("runs.clear")}
      </a>
    </Empty>
  ) : (
    <Empty icon={Workflow} title={t("runs.empty")} hint={t("runs.emptyHint")} />
  );
  return (
    <div className="page">
      <PageHead title={t("nav.runs")} hint={t("runs.hint")} />
      <Filters {...filter} />
      <Loaded query={query}>{() => (runs.length > 0 ? <RunTable runs={runs} /> : none)}</Loaded>
      <MorePages query={query} />
    </div>
  );
}

function RunTable({ runs }: { runs: readonly RunSummary[] }) {
  const { t } = useTranslation();
  const { compact } = useFormats();
  return (
    <div className="card">
      <table className="table runs">
        <thead>
          <tr>
            <th>{t("common.request")}</th>
            <th>{t("common.status")}</th>
            <th>{t("common.requester")}</th>
            <th className="number">{t("usage.tokens")}</th>
            <th className="number">{t("usage.cost")}</th>
            <th className="number">{t("common.started")}</th>
          </tr>
        </thead>
        <tbody>
          {runs.map(({ id, name, request, status, requester, usage, startedAt }) => (
            <tr key={id}>
              <td>
                <a href={href("runs", id)} data-item>
                  <span className="clip">{gist(request)}</span>
                  <small className="clip">{`${name} · ${id}`}</small>
                </a>
              </td>
              <td>
                <Status status={status} />
              </td>
              <td className="clip">{requester}</td>
              <td className="number">
                {usage.modelCalls > 0 ? compact(usage.inputTokens + usage.outputTokens) : "–"}
              </td>
              <td className="number">{usage.modelCalls > 0 ? <Cost usd={usage.usd} /> : "–"}</td>
              <td className="number">
                <When at={startedAt} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
