import { ArrowUp, Plus } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { useTranslation } from "react-i18next";
import { isObject } from "../api/json.js";
import { useMe } from "../api/queries.js";
import type { AgentView, Json, JsonObject, JsonSchema } from "../api/types.js";
import { textInputOf } from "../form/fields.js";
import { SchemaForm } from "../form/schema-form.js";
import { Mishap } from "../ui/states.js";
import { Attach, type Picked } from "./attach.js";
import { useStart } from "./use-start.js";

interface Props {
  readonly leads: readonly AgentView[];
  readonly preferred?: string;
  readonly thread?: string;
}

/** A text box, or a form where the lead's input has more to it than text. */
export function Composer({ leads, preferred, thread }: Props) {
  const { t } = useTranslation();
  const mayAsk = useMe().roles.includes("requester");
  const [name, setName] = useState(preferred);
  const [text, setText] = useState("");
  const [files, setFiles] = useState<readonly Picked[]>([]);
  // In a conversation, a form would cover the answer that is being read.
  const [folded, setFolded] = useState(thread !== undefined);
  const start = useStart(thread, () => {
    setText("");
    setFiles([]);
    setFolded(thread !== undefined);
  });
  const lead = leads.find((one) => one.name === name) ?? leads[0];
  if (!lead || !mayAsk) return null;
  const { schema, takesFiles, blank } = withoutFiles(lead.input);
  const asInput = textInputOf(schema);
  if (folded && !asInput) {
    return (
      <button type="button" className="button" onClick={() => setFolded(false)}>
        <Plus /> {t("ask.another")}
      </button>
    );
  }

  const send = (input: Json): void =>
    start.mutate({
      name: lead.name,
      input: blank && isObject(input) ? { ...input, ...blank } : input,
      files: takesFiles ? files : [],
    });
  const sendText = (): void => {
    if (asInput && text.trim() && !start.isPending) send(asInput(text));
  };

  function onKeyDown(event: KeyboardEvent): void {
    // Enter also picks a word in an input method. Safari marks that with key code 229 only.
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || event.keyCode === 229)
      return;
    event.preventDefault();
    sendText();
  }

  return (
    <div className="card composer">
      <div className="composer-lead">
        {leads.length > 1 ? (
          <select
            aria-label={t("ask.to")}
            value={lead.name}
            onChange={({ target }) => {
              setName(target.value);
              setFolded(false);
            }}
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
      <Mishap error={start.error} />
      {takesFiles && <Attach files={files} onChange={setFiles} />}
      {asInput ? (
        <div className="composer-text">
          <textarea
            rows={2}
            data-shortcut="/"
            aria-label={t("ask.message")}
            placeholder={t("ask.placeholder")}
            value={text}
            onChange={({ target }) => setText(target.value)}
            onKeyDown={onKeyDown}
          />
          <button
            type="button"
            className="button primary icon"
            aria-label={t("common.send")}
            disabled={start.isPending || !text.trim()}
            onClick={sendText}
          >
            <ArrowUp />
          </button>
        </div>
      ) : blank && Object.keys(Object(schema?.properties)).length === 0 ? (
        <div className="actions">
          <button
            type="button"
            className="button primary"
            disabled={start.isPending || files.length === 0}
            onClick={() => send({})}
          >
            {t("common.send")}
          </button>
        </div>
      ) : (
        <SchemaForm
          key={lead.name}
          focused={thread !== undefined}
          label={t("common.request")}
          schema={schema ?? {}}
          onSubmit={send}
        >
          <button type="submit" className="button primary" disabled={start.isPending}>
            {t("common.send")}
          </button>
          {thread && (
            <button type="button" className="button quiet" onClick={() => setFolded(true)}>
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
