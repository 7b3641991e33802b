import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { queries, useIsViewer } from "../../api/queries.js";
import type { ReplyPart, TaskView } from "../../api/types.js";
import { useFormats } from "../../i18n/format.js";
import { useWord } from "../../i18n/word.js";
import { Chips, Section } from "../../ui/facts.js";
import { Loaded } from "../../ui/states.js";
import { Code, Some } from "../../ui/value.js";
import { TaskLink } from "../task-link.js";
import type { SectionProps } from "./sections.js";

/** A model call itself, or an agent's latest, whose prompt holds all its earlier ones. */
function callOf({ tree, task }: SectionProps): TaskView | undefined {
  const calls = task.kind === "agent" ? tree.childrenOf(task) : [task];
  return calls.findLast(({ kind, attempts }) => kind === "model" && attempts > 0);
}

export function Manifest(props: SectionProps) {
  const { t } = useTranslation();
  const { bytes } = useFormats();
  const word = useWord();
  const manifest = callOf(props)?.manifest;
  if (!manifest?.length) return null;
  return (
    <Section title={t("task.manifest")}>
      <Some items={[...manifest.entries()]}>
        {([index, piece]) => (
          <div key={index} className="shown">
            <span>{word("shown", piece.kind)}</span>
            <span className="chips">
              {piece.from.map((source) => (
                <TaskLink key={source} path={source} />
              ))}
            </span>
            <small>{`${word("how", piece.how)} · ${bytes(piece.bytes)}`}</small>
          </div>
        )}
      </Some>
    </Section>
  );
}

export function Prompt(props: SectionProps) {
  const { t } = useTranslation();
  const mayRead = useIsViewer();
  const call = callOf(props);
  if (!call || !mayRead) return null;
  return (
    <Section title={t("task.prompt")}>
      <Conversation run={props.run.id} call={call} />
    </Section>
  );
}

function Conversation({ run, call }: { run: string; call: TaskView }) {
  const { t } = useTranslation();
  const word = useWord();
  const query = useQuery(queries.prompt(run, call));
  return (
    <Loaded query={query}>
      {(prompt) => (
        <>
          {prompt.unavailable ? (
            <p>{t(`task.noPrompt.${prompt.unavailable}`)}</p>
          ) : (
            <>
              <Said who={word("speaker", "system")} what={prompt.system} />
              <Some items={[...prompt.messages.entries()]}>
                {([index, message]) => (
                  <Said
                    key={index}
                    who={word("speaker", message.role)}
                    what={message.role === "assistant" ? spoken(message.parts) : message.text}
                  />
                )}
              </Some>
            </>
          )}
          {prompt.reply !== undefined && <Said who={t("task.reply")} what={spoken(prompt.reply)} />}
          {!prompt.unavailable && prompt.tools.length > 0 && (
            <div className="said">
              <small>{t("task.offered")}</small>
              <Chips items={prompt.tools.map(({ name }) => name)} />
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

function Said({ who, what }: { who: string; what: string }) {
  return (
    <div className="said">
      <small>{who}</small>
      <Code text={what} />
    </div>
  );
}

function spoken(parts: readonly ReplyPart[]): string {
  return parts
    .map((part) => (part.type === "call" ? `${part.name}(${part.arguments})` : part.text))
    .join("\n");
}
