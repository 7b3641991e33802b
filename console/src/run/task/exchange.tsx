import { useTranslation } from "react-i18next";
import { Section } from "../../ui/facts.js";
import { StatusIcon } from "../../ui/status.js";
import { Text, Value } from "../../ui/value.js";
import { TaskLink } from "../task-link.js";
import type { SectionProps } from "./sections.js";

/** What each member of a panel said, round by round. */
export function Exchange({ run, tree, task }: SectionProps) {
  const { t } = useTranslation();
  if (task.kind !== "panel") return null;
  const dissenting = new Set(run.dissent.map(({ path }) => path));
  const rounds = Map.groupBy(tree.childrenOf(task), ({ id }) => /^round-(\d+)/.exec(id)?.[1]);
  return Array.from(rounds, ([number, members]) => (
    <Section key={number ?? "arbiter"} title={number ? t("panel.round", { number }) : t("panel.arbiter")}>
      {members.map(({ path, name, status, output, error }) => (
        <div key={path} className="said">
          <div className="actions">
            <StatusIcon status={status} />
            <TaskLink path={path}>{name}</TaskLink>
            {dissenting.has(path) && (
              <span className="chip" data-tone="warn">
                {t("panel.dissents")}
              </span>
            )}
          </div>
          {output === undefined ? error && <Text text={error.message} /> : <Value value={output} />}
        </div>
      ))}
    </Section>
  ));
}
