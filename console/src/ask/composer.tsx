import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { isObject } from "../api/json.js";
import { queries, useMe } from "../api/queries.js";
import type { AgentView, Json, JsonObject, JsonSchema } from "../api/types.js";
import { textInputOf } from "../form/fields.js";
import { SchemaForm } from "../form/schema-form.js";
import type { Draft } from "../thread/draft.js";
import { MessageBox } from "../thread/message-box.js";
import { useMessages } from "../thread/use-messages.js";
import { Mishap } from "../ui/states.js";
import { Attach } from "./attach.js";
import { useOpenQuestion } from "./open-question.js";
import { useStart } from "./use-start.js";

interface Props {
  readonly leads: readonly AgentView[];
  readonly preferred?: string;
  readonly thread?: string;
}

/**
 * A text box, or a form where the lead's input has more to it than text. It stays mounted as a new conversation
 * becomes a thread, so that someone who goes on typing keeps their place.
 */
export function Composer({ leads, preferred, thread }: Props) {
  const { t } = useTranslation();
  const mayAsk = useMe().roles.includes("requester");
  const { draft, start } = useStart(thread);
  const { files, outbox, error } = draft.state;
  const stored = useQuery({ ...queries.thread(thread ?? ""), enabled: thread !== undefined }).data;
  const { messages } = useMessages(thread);
  const asker = useOpenQuestion(messages);
  const [chosen, setChosen] = useState<{ draft: Draft; name?: string; isOpen: boolean }>();
  const choice = chosen?.draft === draft ? chosen : undefined;
  const name = choice?.name ?? stored?.name ?? preferred;
  const lead = leads.find((one) => one.name === name) ?? leads[0];
  if (!lead || !mayAsk || (thread !== undefined && !stored && draft.thread === undefined)) return null;
  const setOpen = (isOpen: boolean): void => setChosen({ draft, name: lead.name, isOpen });

  // A reply is text, whatever the lead takes as a request.
  const isReply = asker === lead.name && !stored?.staff;
  const { schema, takesFiles, blank } = withoutFiles(isReply ? { type: "string" } : lead.input);
  const asInput = textInputOf(schema);
  // In a conversation, a form would cover the answer that is being read.
  if (thread !== undefined && !choice?.isOpen && !asInput) {
    return (
      <button type="button" className="button" onClick={() => setOpen(true)}>
        <Plus /> {t("ask.another")}
      </button>
    );
  }

  const isSending = outbox.length > 0;
  const send = (input: Json, text = ""): void => {
    const attached = takesFiles ? files : [];
    // A yes must not be taken for the answer to a confirmation that had not reached the screen.
    const seen = messages.at(-1)?.seq ?? 0;
    const whole = blank && isObject(input) ? { ...input, ...blank } : input;
    draft.send({
      text,
      files: attached,
      async deliver() {
        await start({ name: lead.name, input: whole, seen }, attached);
        setOpen(false);
      },
    });
  };

  return (
    <div className="card composer">
      {(thread === undefined || leads.length > 1) && (
        <div className="composer-lead">
          {leads.length > 1 ? (
            <select
              aria-label={t("ask.to")}
              value={lead.name}
              onChange={({ target }) => setChosen({ draft, name: target.value, isOpen: true })}
            >
              {leads.map((one) => (
                <option key={one.name}>{one.name}</option>
              ))}
            </select>
          ) : (
            <strong>{lead.name}</strong>
          )}
          <small className="clamp">{lead.description}</small>
        </div>
      )}
      <Mishap error={error} />
      {takesFiles && <Attach files={files} onChange={(next) => draft.set({ files: next })} />}
      {asInput ? (
        <MessageBox
          draft={draft}
          label={t("ask.message")}
          placeholder={t(
            isReply ? "ask.replyPlaceholder" : thread ? "ask.nextPlaceholder" : "ask.placeholder",
          )}
          hasFiles={isReply && files.length > 0}
          onSend={(text) => send(asInput(text), text)}
        />
      ) : blank && Object.keys(Object(schema?.properties)).length === 0 ? (
        <div className="actions">
          <button
            type="button"
            className="button primary"
            disabled={isSending || files.length === 0}
            onClick={() => send({})}
          >
            {t("common.send")}
          </button>
        </div>
      ) : (
        <SchemaForm
          key={`${thread} ${lead.name}`}
          focused={thread !== undefined}
          label={t("common.request")}
          schema={schema ?? {}}
          onSubmit={(input) => send(input)}
        >
          <button type="submit" className="button primary" disabled={isSending}>
            {t("common.send")}
          </button>
          {thread && (
            <button type="button" className="button quiet" onClick={() => setOpen(false)}>
              {t("common.back")}
            </button>
          )}
        </SchemaForm>
      )}
    </div>
  );
}

/** The field `files` is filled by attaching, so nobody is asked to type it. `blank` is its value until then. */
function withoutFiles(schema?: JsonSchema): { schema?: JsonSchema; takesFiles: boolean; blank?: JsonObject } {
  if (!isObject(schema?.properties)) return { schema, takesFiles: true };
  const { files, ...properties } = schema.properties;
  if (files === undefined) return { schema, takesFiles: false };
  return { schema: { ...schema, properties }, takesFiles: true, blank: { files: [] } };
}
