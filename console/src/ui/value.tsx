import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { isList, isObject, pretty } from "../api/json.js";
import type { Json } from "../api/types.js";
import { Section } from "./facts.js";

const TEXT_STEP = 4000;
const ITEMS_STEP = 30;
const OPEN_DEPTH = 2;

/** JSON laid out for reading. A value may be 10 MB, so whatever is long or deep waits behind a button. */
export function Value({ value, depth = 0 }: { value: Json; depth?: number }) {
  if (typeof value === "string" && value !== "") return <Text text={value} />;
  const entries = isList(value) || isObject(value) ? Object.entries(value) : [];
  if (entries.length === 0) return <span className="literal">{JSON.stringify(value)}</span>;
  if (isList(value) && value.every(isShort)) {
    return (
      <span className="chips">
        <Some items={entries}>
          {([index, item]) => (
            <span key={index} className="chip">
              {String(item)}
            </span>
          )}
        </Some>
      </span>
    );
  }
  return <Entries entries={entries} numbered={isList(value)} depth={depth} />;
}

function isShort(item: Json): boolean {
  return typeof item === "number" || (typeof item === "string" && item !== "" && item.length <= 40);
}

function Entries({
  entries,
  numbered,
  depth,
}: {
  entries: [string, Json][];
  numbered: boolean;
  depth: number;
}) {
  const { t } = useTranslation();
  const [open, setOpen] = useState(depth <= OPEN_DEPTH);
  if (!open) {
    return (
      <button type="button" className="link" onClick={() => setOpen(true)}>
        {t("value.open", { count: entries.length })}
      </button>
    );
  }
  return (
    <div className="entries" data-numbered={numbered || undefined}>
      <Some items={entries}>
        {([name, item]) => (
          <div key={name} className="entry">
            <span className="entry-name">{numbered ? Number(name) + 1 : name}</span>
            <Value value={item} depth={depth + 1} />
          </div>
        )}
      </Some>
    </div>
  );
}

/** The first of a list that may be long, and a button for more. */
export function Some<Item>({
  items,
  children,
}: {
  items: readonly Item[];
  children: (item: Item) => ReactNode;
}) {
  const [shown, setShown] = useState(ITEMS_STEP);
  return (
    <>
      {items.slice(0, shown).map((item) => children(item))}
      <More left={items.length - shown} onClick={() => setShown(shown * 4)} />
    </>
  );
}

export function Text({ text }: { text: string }) {
  const [shown, setShown] = useState(TEXT_STEP);
  return (
    <span className="text">
      {text.slice(0, shown)}
      <More left={text.length - shown} onClick={() => setShown(shown * 8)} />
    </span>
  );
}

function More({ left, onClick }: { left: number; onClick: () => void }) {
  const { t } = useTranslation();
  if (left <= 0) return null;
  return (
    <button type="button" className="link" onClick={onClick}>
      {t("value.more", { count: left })}
    </button>
  );
}

export function Code({ text }: { text: string }) {
  return (
    <pre className="code">
      <Text text={text} />
    </pre>
  );
}

/** A titled value, with a switch to the exact JSON. */
export function ValueSection({ title, value }: { title: string; value: Json | undefined }) {
  const [raw, setRaw] = useState(false);
  if (value === undefined) return null;
  return (
    <Section title={title} aside={<JsonSwitch on={raw} onChange={setRaw} />}>
      {raw ? <Code text={pretty(value)} /> : <Value value={value} />}
    </Section>
  );
}

export function JsonSwitch({ on, onChange }: { on: boolean; onChange: (on: boolean) => void }) {
  return (
    <button type="button" className="switch" aria-pressed={on} onClick={() => onChange(!on)}>
      JSON
    </button>
  );
}
