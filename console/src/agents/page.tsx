import "./agents.css";
import { useQuery } from "@tanstack/react-query";
import { Bot, ChevronLeft, SearchX } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { queries, useMe } from "../api/queries.js";
import type { AgentView } from "../api/types.js";
import { useWord } from "../i18n/word.js";
import { href, navigate, type Route } from "../shell/route.js";
import { Choice } from "../ui/choice.js";
import { PageHead } from "../ui/facts.js";
import { SearchBox } from "../ui/search-box.js";
import { Empty, Loaded } from "../ui/states.js";
import { Some } from "../ui/value.js";
import { Contract, Health } from "./contract.js";
import { Permissions } from "./permissions.js";

export default function AgentsPage({ id, params: { tab = "" } }: Route) {
  const { t } = useTranslation();
  const seesAll = useMe().roles.includes("viewer");
  const query = useQuery({ ...queries.agents(), refetchInterval: 15_000 });
  const [search, setSearch] = useState("");
  const matches = ({ name, description }: AgentView): boolean =>
    `${name} ${description}`.toLowerCase().includes(search.trim().toLowerCase());
  return (
    <div className="page split-page" data-open={id ? "" : undefined}>
      <PageHead title={t("nav.agents")} hint={t("agents.hint")}>
        <div className="actions">
          <SearchBox main label={t("agents.search")} value={search} onChange={setSearch} />
          {seesAll && (
            <Choice
              label={t("run.show")}
              options={[
                { value: "", label: t("agents.contracts") },
                { value: "permissions", label: t("agents.permissions") },
              ]}
              value={tab}
              onChange={(next) => navigate(href("agents", undefined, { tab: next }))}
            />
          )}
        </div>
      </PageHead>
      <Loaded query={query}>
        {({ agents }) => {
          if (agents.length === 0)
            return <Empty icon={Bot} title={t("ask.nobody")} hint={t("ask.nobodyHint")} />;
          if (!agents.some(matches)) return <Empty icon={SearchX} title={t("agents.noMatch")} />;
          return tab ? (
            <Permissions {...{ agents, matches }} />
          ) : (
            <Contracts {...{ agents, matches }} name={id} />
          );
        }}
      </Loaded>
    </div>
  );
}

/** Those that people can ask come first, and tools last. */
function rank({ exposed, kind }: AgentView): number {
  return exposed ? 0 : kind === "tool" ? 2 : 1;
}

function Contracts({
  agents,
  matches,
  name,
}: {
  agents: readonly AgentView[];
  matches: (agent: AgentView) => boolean;
  name?: string;
}) {
  const { t } = useTranslation();
  const word = useWord();
  const listed = agents.filter(matches).sort((a, b) => rank(a) - rank(b));
  const current = name === undefined ? listed[0] : agents.find((agent) => agent.name === name);
  return (
    <div className="split">
      <div className="card rows">
        <Some items={listed}>
          {(agent) => (
            <a
              key={agent.name}
              href={href("agents", agent.name)}
              data-item
              aria-current={agent === current || undefined}
            >
              <span className="spread">
                <strong className="clip">{agent.name}</strong>
                {agent.health.status === "healthy" ? (
                  <small>{word("kind", agent.kind)}</small>
                ) : (
                  <Health health={agent.health} />
                )}
              </span>
              <span className="clip muted">{agent.description}</span>
            </a>
          )}
        </Some>
      </div>
      <div className="card split-detail">
        <a className="back" href={href("agents")}>
          <ChevronLeft /> {t("nav.agents")}
        </a>
        {current ? (
          <Contract key={current.name} agent={current} agents={agents} />
        ) : (
          <Empty icon={SearchX} title={t("error.notFound")} />
        )}
      </div>
    </div>
  );
}
