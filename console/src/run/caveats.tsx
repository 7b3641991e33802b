import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { Trace } from "../api/types.js";
import { useFormats } from "../i18n/format.js";
import { Notice } from "../ui/states.js";
import { Some, Text, Value } from "../ui/value.js";
import { TaskLink } from "./task-link.js";

interface Caveat {
  readonly path: string;
  readonly member?: string;
  readonly body: ReactNode;
}

/** What a reader should know before relying on the answer. */
export function Caveats({ run }: { run: Trace }) {
  const { t } = useTranslation();
  const { percent } = useFormats();
  const saying = <Item extends { message: string }>(item: Item) => ({
    ...item,
    body: <Text text={item.message} />,
  });
  return (
    <>
      <Writes run={run} />
      <Citations run={run} />
      <List title={t("caveat.missing")} items={run.missing.map(saying)} />
      <List
        title={t("caveat.doubts")}
        items={run.doubts.map((one) =>
          saying({ ...one, message: `${one.reason} (${percent(one.confidence)})` }),
        )}
      />
      <List
        title={t("caveat.dissent")}
        items={run.dissent.map((one) => ({ ...one, body: <Value value={one.proposal} /> }))}
      />
      <List title={t("caveat.alerts")} items={run.alerts.map(saying)} />
    </>
  );
}

export function Writes({ run }: { run: Trace }) {
  const { t } = useTranslation();
  const items = run.writes.map(({ path, tool, summary = "", replayed }) => ({
    path,
    member: tool,
    body: (
      <>
        {replayed && <strong>{t("caveat.replayed")} </strong>}
        <Text text={summary} />
      </>
    ),
  }));
  return <List tone="info" title={t("caveat.writes")} items={items} />;
}

function Citations({ run }: { run: Trace }) {
  const { t } = useTranslation();
  const items = (run.citations ?? []).map(({ source, path, text = "" }) => ({
    path,
    member: source,
    body: <Text text={text} />,
  }));
  return <List tone="info" title={t("caveat.citations")} items={items} />;
}

interface ListProps {
  readonly title: string;
  readonly items: readonly Caveat[];
  readonly tone?: "info" | "warn";
}

function List({ title, items, tone = "warn" }: ListProps) {
  if (items.length === 0) return null;
  return (
    <Notice tone={tone}>
      <strong>{title}</strong>
      <Some items={items}>
        {({ path, member, body }) => (
          <div key={`${path} ${member}`}>
            <TaskLink path={path}>{member}</TaskLink> {body}
          </div>
        )}
      </Some>
    </Notice>
  );
}
