import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { queries, useMe } from "../api/queries.js";
import type { RunStatus } from "../api/types.js";
import { type Route, setParams } from "../shell/route.js";
import { SearchBox } from "../ui/search-box.js";

const STATUSES: readonly RunStatus[] = ["running", "waiting", "blocked", "done", "failed", "cancelled"];

/** Filters live in the address, so that a search can be linked to and comes back with the back button. */
export function Filters({ search, status = "", name = "", requester }: Route["params"]) {
  const { t } = useTranslation();
  const seesAll = useMe().roles.includes("viewer");
  const exposed = useQuery(queries.agents()).data?.agents.filter((agent) => agent.exposed) ?? [];
  const names = new Set([...exposed.map((agent) => agent.name), name].filter(Boolean));
  return (
    <search className="filters">
      <SearchBox
        main
        label={t("runs.search")}
        value={search}
        onChange={(text) => setParams({ search: text })}
      />
      <select
        aria-label={t("common.status")}
        value={status}
        onChange={({ target }) => setParams({ status: target.value })}
      >
        <option value="">{t("runs.anyStatus")}</option>
        {STATUSES.map((one) => (
          <option key={one} value={one}>
            {t(`status.${one}`)}
          </option>
        ))}
      </select>
      <select
        aria-label={t("common.agent")}
        value={name}
        onChange={({ target }) => setParams({ name: target.value })}
      >
        <option value="">{t("runs.anyAgent")}</option>
        {[...names].map((one) => (
          <option key={one}>{one}</option>
        ))}
      </select>
      {seesAll && (
        <SearchBox
          label={t("common.requester")}
          value={requester}
          onChange={(text) => setParams({ requester: text })}
        />
      )}
    </search>
  );
}
