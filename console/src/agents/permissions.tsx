import { Check, CornerDownRight, ShieldCheck } from "lucide-react";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import type { AgentView } from "../api/types.js";
import { href } from "../shell/route.js";
import { Chips } from "../ui/facts.js";
import { Empty } from "../ui/states.js";
import { Effect } from "./contract.js";
import { reachOf } from "./reach.js";

const COLUMNS = 20;
const MARKS = { direct: Check, through: CornerDownRight };

export function Permissions({
  agents,
  matches,
}: {
  agents: readonly AgentView[];
  matches: (agent: AgentView) => boolean;
}) {
  const { t } = useTranslation();
  const [shown, setShown] = useState(COLUMNS);
  const all = useMemo(() => reachOf(agents), [agents]);
  // A search for an agent keeps its tools, and a search for a tool keeps its users.
  const found = all.filter(({ agent }) => matches(agent));
  const tools = agents.filter(
    (one) => one.kind === "tool" && (matches(one) || found.some((by) => by.tools.has(one.name))),
  );
  const users = found.length > 0 ? found : all.filter((by) => tools.some(({ name }) => by.tools.has(name)));
  const columns = users.slice(0, shown);
  if (tools.length === 0) return <Empty icon={ShieldCheck} title={t("agents.noTools")} />;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
      <section className="card matrix" tabIndex={0} aria-label={t("agents.permissions")}>
        <table className="table">
          <thead>
            <tr>
              <th>{t("kind.tool")}</th>
              <th>{t("agents.effect")}</th>
              <th>{t("common.scopes")}</th>
              {columns.map(({ agent }) => (
                <th key={agent.name} className="mark">
                  <a href={href("agents", agent.name)}>{agent.name}</a>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {tools.map(({ name, effect, scopes }) => (
              <tr key={name}>
                <th scope="row">
                  <a href={href("agents", name)}>{name}</a>
                </th>
                <td>{effect && <Effect effect={effect} />}</td>
                <td>
                  <Chips items={scopes} />
                </td>
                {columns.map(({ agent, tools: reached }) => (
                  <td key={agent.name} className="mark">
                    <Mark how={reached.get(name)} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row" colSpan={3}>
                {t("agents.scopesReached")}
              </th>
              {columns.map(({ agent, scopes }) => (
                <td key={agent.name} className="mark">
                  <Chips items={[...scopes].sort()} />
                </td>
              ))}
            </tr>
          </tfoot>
        </table>
      </section>
      <div className="actions muted">
        <Check /> {t("agents.direct")} <CornerDownRight /> {t("agents.through")}
        {users.length > shown && (
          <button type="button" className="link" onClick={() => setShown(shown + COLUMNS)}>
            {t("value.more", { count: users.length - shown })}
          </button>
        )}
      </div>
    </>
  );
}

function Mark({ how }: { how?: keyof typeof MARKS }) {
  const { t } = useTranslation();
  if (!how) return null;
  const Icon = MARKS[how];
  return <Icon data-how={how} role="img" aria-label={t(`agents.${how}`)} />;
}
