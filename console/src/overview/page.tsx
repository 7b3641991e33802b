import "./overview.css";
import { useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { useTranslation } from "react-i18next";
import { queries } from "../api/queries.js";
import type { Overview } from "../api/types.js";
import { useFormats } from "../i18n/format.js";
import { type Route, setParams } from "../shell/route.js";
import { Choice } from "../ui/choice.js";
import { PageHead } from "../ui/facts.js";
import { Empty, Loaded } from "../ui/states.js";
import { Chart } from "./chart.js";
import { CostTable } from "./cost-table.js";
import { everyDay, measuresOf } from "./days.js";
import { PromptVersions } from "./prompt-versions.js";

const SPANS = [7, 30, 90];

export default function OverviewPage({ params }: Route) {
  const { t } = useTranslation();
  const span = SPANS.find((days) => String(days) === params.days) ?? 7;
  const query = useQuery({ ...queries.overview(span), refetchInterval: 30_000 });
  return (
    <div className="page">
      <PageHead title={t("nav.overview")} hint={t("overview.hint")}>
        <Choice
          label={t("overview.period")}
          options={SPANS.map((value) => ({ value, label: t("overview.days", { count: value }) }))}
          value={span}
          onChange={(days) => setParams({ days })}
        />
      </PageHead>
      <Loaded query={query}>
        {(overview) =>
          overview.total.runs > 0 ? (
            <Figures overview={overview} span={span} now={query.dataUpdatedAt} />
          ) : (
            <Empty icon={ChartColumn} title={t("overview.empty")} hint={t("overview.emptyHint")} />
          )
        }
      </Loaded>
      <div className="charts">
        <CostTable by="agent" days={span} />
        <CostTable by="model" days={span} />
      </div>
      <PromptVersions days={span} />
    </div>
  );
}

function Figures({ overview, span, now }: { overview: Overview; span: number; now: number }) {
  const { t } = useTranslation();
  const { count, percent, duration } = useFormats();
  const total = measuresOf(overview.total);
  const days = everyDay(overview, span, now);
  const tiles = [
    [t("overview.runs"), count(overview.total.runs)],
    ...(["success", "firstTry", "replanned", "intervened"] as const).map((rate) => [
      t(`measure.${rate}`),
      percent(total[rate] ?? 0),
    ]),
    [t("overview.median"), duration(total.p50 ?? 0)],
  ];
  return (
    <>
      <dl className="tiles">
        {tiles.map(([name, figure]) => (
          <div key={name} className="card">
            <dt>{name}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
      <div className="charts">
        <Chart
          title={t("overview.runs")}
          as="bars"
          days={days}
          format={count}
          series={[
            ["done", "--good"],
            ["failed", "--bad"],
            ["cancelled", "--faint"],
          ]}
        />
        <Chart
          title={t("overview.success")}
          as="lines"
          days={days}
          format={percent}
          top={1}
          series={[
            ["success", "--good"],
            ["firstTry", "--accent"],
          ]}
        />
        <Chart
          title={t("overview.help")}
          as="lines"
          days={days}
          format={percent}
          top={1}
          series={[
            ["replanned", "--accent"],
            ["intervened", "--warn"],
          ]}
        />
        <Chart
          title={t("overview.latency")}
          as="lines"
          days={days}
          format={duration}
          series={[
            ["p50", "--accent"],
            ["p95", "--warn"],
          ]}
        />
      </div>
    </>
  );
}
