import { useQuery } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import { useTranslation } from "react-i18next";
import { queries } from "../api/queries.js";
import type { Trace } from "../api/types.js";
import { useFormats } from "../i18n/format.js";
import { href } from "../shell/route.js";
import { ThreadLink } from "../thread/thread-link.js";
import { Fact, Facts } from "../ui/facts.js";
import { RunStanding } from "../ui/status.js";
import { When } from "../ui/time.js";
import { UsageFacts } from "../ui/usage.js";
import { RunActions } from "./actions.js";

/** `run` may be from the past. `live` is the present, which is what can be acted on. */
export function RunHead({ run, live }: { run: Trace; live: Trace }) {
  const { t } = useTranslation();
  const { duration } = useFormats();
  const { requester, thread } =
    useQuery({ ...queries.run(run.id), staleTime: Number.POSITIVE_INFINITY }).data ?? {};
  const ms = run.tasks[0]?.ms;
  return (
    <div className="run-head">
      <div className="crumbs">
        <a href={href("runs")}>{t("nav.runs")}</a>
        <ChevronRight />
        <span className="clip">{run.id}</span>
      </div>
      <div className="spread">
        <div className="run-title">
          <h1 className="clip">{run.name}</h1>
          <span role="status">
            <RunStanding run={run} />
          </span>
        </div>
        <div className="actions">
          {thread && <ThreadLink id={thread} className="button quiet" />}
          <RunActions run={live} requester={requester} />
        </div>
      </div>
      <Facts inline>
        <Fact name={t("common.requester")}>{requester}</Fact>
        <Fact name={t("common.started")}>
          <When at={run.startedAt} />
        </Fact>
        <Fact name={t("common.took")}>{ms !== undefined && duration(ms)}</Fact>
        <UsageFacts usage={run.usage} />
      </Facts>
    </div>
  );
}
