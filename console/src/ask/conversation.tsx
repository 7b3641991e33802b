import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { gist } from "../api/json.js";
import { queries } from "../api/queries.js";
import type { ThreadMessage } from "../api/types.js";
import { Decide } from "../inbox/decide.js";
import { useRunAsks } from "../inbox/run-asks.js";
import { Message } from "../thread/message.js";
import { useMessages } from "../thread/use-messages.js";
import { Loaded, MorePages, Notice } from "../ui/states.js";
import { isAnswered } from "./open-question.js";
import { Share } from "./share.js";
import { Turn } from "./turn.js";

/** A browser has six connections to a server. Older turns that are still open are polled. */
const MAX_STREAMS = 2;

export function Conversation({ id }: { id: string }) {
  const { t } = useTranslation();
  const thread = useQuery(queries.thread(id));
  const { query, messages } = useMessages(id);
  return (
    <Loaded query={thread}>
      {({ staff, ...loaded }) => (
        <>
          <div className="chat-head spread">
            <h1 className="clip">{gist(loaded.title) || t("ask.untitled")}</h1>
            <Share thread={loaded} />
          </div>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
          <div className="chat-scroll" role="log" aria-label={t("thread.messages")} tabIndex={0}>
            <div className="chat-turns">
              <MorePages query={query} />
              <Loaded query={query}>{() => <Messages messages={messages} />}</Loaded>
              {staff && (
                <Notice tone="info">
                  {staff.by ? t("thread.withStaff", { by: staff.by }) : t("thread.staffWanted")}
                </Notice>
              )}
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}

/** The work on a request stands at its latest message, so a late result comes at the end like any other. */
function Messages({ messages }: { messages: readonly ThreadMessage[] }) {
  const { t } = useTranslation();
  const latest = new Map(messages.flatMap((message) => (message.run ? [[message.run, message]] : [])));
  const streamed = messages.filter((one) => latest.get(one.run ?? "") === one).slice(-MAX_STREAMS);
  const inThread = new Set(messages.flatMap(({ ask }) => ask ?? []));
  // One flat list, in which a turn keeps its key as it moves down, and with that its stream and its open forms.
  return messages.flatMap((message, index) => {
    const { seq, from, run, ask } = message;
    const request = messages.find((one) => one.run === run && one.from === "requester");
    const isLate = from === "system" && request && messages[index - 1]?.run !== run;
    const isOpen = from === "system" && ask && !isAnswered(messages, message);
    const about = isLate && (
      <small key={`about ${seq}`} className="in-reply clip">
        {t("thread.about")} {gist(request.text)}
      </small>
    );
    const said = (
      <Message key={seq} message={message}>
        {isOpen && <Confirm message={message} />}
      </Message>
    );
    if (run === undefined || latest.get(run) !== message) return [about, said];
    const streams = streamed.includes(message);
    const turn = <Turn key={`run ${run}`} id={run} requester={request?.by} {...{ seq, streams, inThread }} />;
    if (from !== "system") return [said, turn];
    // A question stands next to the box that answers it. A result is shown by its turn, with its writes and sources.
    return [about, turn, ask && said];
  });
}

/** Yes and No, while the message is a confirmation that this person can give. */
function Confirm({ message: { run = "", ask: id } }: { message: ThreadMessage }) {
  const ask = useRunAsks(run, true).asks.find((one) => one.id === id);
  return ask?.kind === "confirm" && <Decide ask={ask} />;
}
