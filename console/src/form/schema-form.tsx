import { type ReactNode, type SubmitEvent, useRef, useState } from "react";
import type { Json, JsonSchema } from "../api/types.js";
import { JsonSwitch } from "../ui/value.js";
import { Control } from "./control.js";
import { type Draft, fieldOf, readForm } from "./fields.js";

interface Props {
  readonly schema: JsonSchema;
  readonly label: string;
  readonly initial?: Json;
  /** Moves the focus to the first control. */
  readonly focused?: boolean;
  /** Its buttons. */
  readonly children: ReactNode;
  onSubmit(value: Json): void;
}

/** The browser checks what it can. The server has the last word, and what was typed stays if it says no. */
export function SchemaForm({ schema, label, initial, focused, children, onSubmit }: Props) {
  const form = useRef<HTMLFormElement>(null);
  const [{ raw, base }, setMode] = useState({ raw: false, base: initial });
  const [draft, setDraft] = useState<Draft>({});
  const field = fieldOf(raw ? {} : schema);

  function switchMode(next: boolean): void {
    const json = form.current?.querySelectorAll<HTMLTextAreaElement>("[data-kind=json] textarea") ?? [];
    const malformed = [...json].find(({ validity }) => validity.customError);
    if (malformed) return void malformed.reportValidity();
    setMode({ raw: next, base: readForm(field, draft, base) });
    setDraft({});
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    onSubmit(readForm(field, draft, base) ?? null);
  }

  return (
    <form ref={form} className="stack" aria-label={label} onSubmit={submit}>
      <div ref={focused ? focusFirst : undefined}>
        <Control
          {...{ field, label, draft }}
          initial={base}
          onEdit={(id, text) => setDraft((old) => ({ ...old, [id]: text }))}
        />
      </div>
      <div className="actions">
        {children}
        {(raw || field.kind === "group") && <JsonSwitch on={raw} onChange={switchMode} />}
      </div>
    </form>
  );
}

function focusFirst(container: HTMLElement | null): void {
  container?.querySelector<HTMLElement>("input, textarea, select")?.focus({ preventScroll: true });
  container?.parentElement?.scrollIntoView({ block: "nearest" });
}
