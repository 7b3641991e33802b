import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { gist } from "../api/json.js";
import { queries } from "../api/queries.js";
import type { AgentView } from "../api/types.js";
import { hasEnded } from "../run/model/live.js";
import { Loaded, MorePages } from "../ui/states.js";
import { Composer } from "./composer.js";
import { Share } from "./share.js";
import { Turn } from "./turn.js";

/** A browser has six connections to a server. Older turns that are still open follow the polled list. */
const MAX_STREAMS = 2;

export function NewConversation({ leads, preferred }: { leads: readonly AgentView[]; preferred?: string }) {
  const { t } = useTranslation();
  return (
    <div className="chat-start">
      <h1>{t("ask.title")}</h1>
      <p className="muted">{t("ask.hint")}</p>
      <Composer leads={leads} preferred={preferred} />
    </div>
  );
}

export function Conversation({ id, leads }: { id: string; leads: readonly AgentView[] }) {
  const { t } = useTranslation();
  const thread = useQuery(queries.thread(id));
  const query = useInfiniteQuery(queries.runs({ thread: id, limit: 10 }));
  const newestFirst = query.data?.pages.flatMap(({ runs }) => runs) ?? [];
  const streamed = newestFirst.filter((run) => !hasEnded(run)).slice(0, MAX_STREAMS);
  return (
    <Loaded query={thread}>
      {(loaded) => (
        <>
          <div className="chat-head spread">
            <h1 className="clip">{gist(loaded.title) || t("ask.untitled")}</h1>
            <Share thread={loaded} />
          </div>
          <div className="chat-scroll">
            <div className="chat-turns">
              <MorePages query={query} />
              <Loaded query={query}>
                {() =>
                  newestFirst
                    .toReversed()
                    .map((run) => <Turn key={run.id} summary={run} streams={streamed.includes(run)} />)
                }
              </Loaded>
            </div>
          </div>
          <div className="chat-foot">
            <Composer leads={leads} preferred={loaded.name} thread={id} />
          </div>
        </>
      )}
    </Loaded>
  );
}
