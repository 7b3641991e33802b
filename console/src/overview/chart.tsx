import { useTranslation } from "react-i18next";
import {
  Bar,
  CartesianGrid,
  ComposedChart,
  Line,
  ResponsiveContainer,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import { useFormats } from "../i18n/format.js";
import type { Day, Measure } from "./days.js";

interface Props {
  readonly title: string;
  readonly days: Day[];
  /** Each measure, with the CSS variable of its colour. */
  readonly series: readonly (readonly [Measure, string])[];
  readonly as: "bars" | "lines";
  readonly top?: number;
  format(value: number): string;
}

export function Chart({ title, days, series, as, top, format }: Props) {
  const { t } = useTranslation();
  const { day } = useFormats();
  const axis = { tickLine: false, axisLine: false, tick: { fill: "var(--muted)", fontSize: 12 } };
  return (
    <section className="card chart">
      <div className="spread">
        <h2>{title}</h2>
        <div className="legend">
          {series.map(([measure, colour]) => (
            <small key={measure}>
              <i style={{ background: `var(${colour})` }} /> {t(`measure.${measure}`)}
            </small>
          ))}
        </div>
      </div>
      <ResponsiveContainer height={210}>
        <ComposedChart data={days} aria-label={title} margin={{ top: 8, right: 8 }}>
          <CartesianGrid vertical={false} stroke="var(--line)" />
          <XAxis {...axis} dataKey="day" tickFormatter={day} minTickGap={28} scale="band" tickMargin={6} />
          <YAxis
            {...axis}
            width="auto"
            tickFormatter={format}
            domain={[0, top ?? "auto"]}
            allowDecimals={top !== undefined}
          />
          <Tooltip
            isAnimationActive={false}
            cursor={{ stroke: "var(--line-strong)" }}
            formatter={(value) => format(Number(value))}
            labelFormatter={(label) => day(String(label))}
            contentStyle={{ background: "var(--surface)", borderColor: "var(--line)", borderRadius: 8 }}
          />
          {series.map(([measure, colour]) => {
            const shared = { dataKey: measure, name: t(`measure.${measure}`), isAnimationActive: false };
            const paint = `var(${colour})`;
            return as === "bars" ? (
              <Bar key={measure} {...shared} stackId="all" fill={paint} maxBarSize={28} />
            ) : (
              <Line key={measure} {...shared} stroke={paint} strokeWidth={2} dot={{ r: 2.5, fill: paint }} />
            );
          })}
        </ComposedChart>
      </ResponsiveContainer>
    </section>
  );
}
