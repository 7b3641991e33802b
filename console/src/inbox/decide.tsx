import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { send } from "../api/client.js";
import type { Answer, Approve, InboxAsk, Json, JsonSchema, Reject } from "../api/types.js";
import { path } from "../api/urls.js";
import { SchemaForm } from "../form/schema-form.js";
import { refreshRun } from "../run/model/use-run.js";
import { Mishap, Notice } from "../ui/states.js";
import { type Move, movesOf } from "./choices.js";
import { EditArguments } from "./edit-arguments.js";

type Decision =
  | { readonly verb: "approve"; readonly body: Approve }
  | { readonly verb: "reject"; readonly body: Reject }
  | { readonly verb: "answer"; readonly body: Answer };

export type Verb = Decision["verb"];

const TEXT: JsonSchema = { type: "string" };

export function Decide({ ask, onDecided }: { ask: InboxAsk; onDecided?: (verb: Verb) => void }) {
  const { t } = useTranslation();
  const client = useQueryClient();
  const moves = movesOf(ask);
  const [form, setForm] = useState<Exclude<Move, "approve">>();
  const decide = useMutation({
    mutationFn: ({ verb, body }: Decision) => send("POST", path`asks/${ask.id}/${verb}`, body),
    onSuccess(_, { verb }) {
      onDecided?.(verb);
      return refreshRun(client, ask.run);
    },
  });
  if (ask.barred) return <Notice tone="info">{t(`inbox.barred.${ask.barred}`, { to: ask.to })}</Notice>;

  const busy = decide.isPending || decide.isSuccess;
  // "Approve" says too little where it means trying again or spending more.
  const own: Partial<Record<Move | "title", string>> = t(`asks.${ask.kind}`, { returnObjects: true });
  function choose(move: Move, clicks: number): void {
    // By the second click of a double click, the next ask may have moved under the pointer.
    if (clicks > 1) return;
    if (move === "approve") decide.mutate({ verb: move, body: {} });
    // Nobody owes a reason for a no. The word becomes their message in the thread.
    else if (ask.kind === "confirm") decide.mutate({ verb: "reject", body: { reason: t("thread.no") } });
    else setForm(move);
  }

  const buttons = (submit: string, tone = "primary") => (
    <>
      <button type="submit" className={`button ${tone}`} disabled={busy}>
        {submit}
      </button>
      <button
        type="button"
        className="button quiet"
        onClick={() => {
          setForm(undefined);
          decide.reset();
        }}
      >
        {t("common.back")}
      </button>
    </>
  );
  const approveAs = (input: Json): void => decide.mutate({ verb: "approve", body: { input } });
  // Where anything is a valid answer, people write text.
  const answerSchema = Object.keys(ask.schema ?? {}).length > 0 ? ask.schema : undefined;

  return (
    <div className="stack decide" data-editing={form}>
      <Mishap error={decide.error} />
      {form === "edit" && ask.kind === "approval" && (
        <EditArguments ask={ask} onSubmit={approveAs}>
          {buttons(t("inbox.approveEdited"))}
        </EditArguments>
      )}
      {form === "edit" && ask.kind !== "approval" && (
        <SchemaForm focused label={t("inbox.edit")} schema={{}} initial={ask.input} onSubmit={approveAs}>
          {buttons(t("inbox.approveEdited"))}
        </SchemaForm>
      )}
      {form === "answer" && (
        <SchemaForm
          focused
          label={t("inbox.yourAnswer")}
          schema={answerSchema ?? TEXT}
          onSubmit={(value) => decide.mutate({ verb: "answer", body: { value } })}
        >
          {buttons(t("common.send"))}
        </SchemaForm>
      )}
      {form === "reject" && (
        <SchemaForm
          focused
          label={t("inbox.reason")}
          schema={TEXT}
          onSubmit={(reason) => decide.mutate({ verb: "reject", body: { reason: String(reason ?? "") } })}
        >
          {buttons(t("inbox.reject"), "danger")}
        </SchemaForm>
      )}
      {!form && (
        <div className="actions">
          {moves.map((move, index) => (
            <button
              key={move}
              type="button"
              className={index === 0 ? "button primary" : "button"}
              disabled={busy}
              onClick={({ detail }) => choose(move, detail)}
            >
              {index === 0 && move === "approve" && <Check />}
              {own[move] ?? t(`inbox.${move}`)}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
