import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { send } from "../api/client.js";
import { queries, useMe } from "../api/queries.js";
import type { Thread } from "../api/types.js";
import { path } from "../api/urls.js";
import { useDraft } from "../thread/draft.js";
import { MessageBox } from "../thread/message-box.js";
import { Transcript } from "../thread/transcript.js";
import { refreshThread, useMessages } from "../thread/use-messages.js";
import { Loaded, Mishap, MorePages, Notice } from "../ui/states.js";
import { Text } from "../ui/value.js";

interface Props {
  readonly id: string;
  /** What its entry in the inbox says, if it was opened from one. */
  readonly note?: string;
  onHandedBack(thread: Thread): void;
}

/** A conversation as staff see it: to read, take over, write in and hand back. */
export function Takeover({ id, note, onHandedBack }: Props) {
  const { t } = useTranslation();
  const { query, messages } = useMessages(id);
  return (
    <Loaded query={useQuery(queries.thread(id))}>
      {(thread) => (
        <article className="ask-card" aria-label={t("asks.takeover.title")}>
          <div>
            {thread.staff && (
              <span className="chip" data-tone="warn">
                {t("asks.takeover.title")}
              </span>
            )}
            <h2>{t("thread.with", { owner: thread.owner })}</h2>
            <Text text={thread.staff?.by ? t("thread.heldBy", thread.staff) : (note ?? "")} />
          </div>
          <Loaded query={query}>
            {() => (
              <Transcript label={t("thread.messages")} messages={messages}>
                <MorePages query={query} />
              </Transcript>
            )}
          </Loaded>
          {thread.isStaff ? (
            <StaffActions id={id} staff={thread.staff} onHandedBack={() => onHandedBack(thread)} />
          ) : (
            <Notice tone="info">{t("thread.notStaff")}</Notice>
          )}
        </article>
      )}
    </Loaded>
  );
}

function StaffActions({
  id: thread,
  staff,
  onHandedBack,
}: Pick<Thread, "id" | "staff"> & { onHandedBack(): void }) {
  const { t } = useTranslation();
  const client = useQueryClient();
  const isMine = useMe().user === staff?.by;
  const draft = useDraft(`staff ${thread}`);
  const act = useMutation({
    mutationFn: (verb: "take-over" | "hand-back") => send("POST", path`threads/${thread}/${verb}`),
    onSuccess(_, verb) {
      if (verb === "hand-back") onHandedBack();
      return refreshThread(client, thread);
    },
  });
  const post = (text: string): void =>
    draft.send({
      text,
      files: [],
      async deliver() {
        await send("POST", path`threads/${thread}/post`, { text });
        void refreshThread(client, thread);
      },
    });
  const { text, outbox, error } = draft.state;
  // A message on its way would otherwise arrive after the conversation had gone back.
  const busy = act.isPending || outbox.length > 0;
  return (
    <div className="stack">
      <Mishap error={act.error ?? error} />
      {(isMine || text !== "") && (
        <MessageBox
          draft={draft}
          label={t("thread.yourMessage")}
          placeholder={t("thread.staffPlaceholder")}
          onSend={post}
        />
      )}
      <div className="actions">
        {!isMine && (
          <button
            type="button"
            className="button primary"
            disabled={busy}
            onClick={() => act.mutate("take-over")}
          >
            {t("thread.takeOver")}
          </button>
        )}
        {staff && (
          <button
            type="button"
            className="button"
            disabled={busy}
            // By the second click of a double click on "Take over", this button has moved under the pointer.
            onClick={({ detail }) => detail < 2 && act.mutate("hand-back")}
          >
            {t("thread.handBack")}
          </button>
        )}
      </div>
    </div>
  );
}
