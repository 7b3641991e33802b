import { type ChangeEvent, useId } from "react";
import { useTranslation } from "react-i18next";
import { isLongNumber, tryJson } from "../../../src/core/outside-json.js";
import { pretty } from "../api/json.js";
import type { Json } from "../api/types.js";
import { type Draft, type Field, partOf, textOf } from "./fields.js";

interface Props {
  readonly field: Field;
  /** For a field with no name of its own. */
  readonly label?: string;
  readonly draft: Draft;
  readonly initial: Json | undefined;
  onEdit(id: string, text: string): void;
}

export function Control(props: Props) {
  const { t } = useTranslation();
  const id = useId();
  const { field, label, initial } = props;
  if (field.kind === "group") {
    return (
      <fieldset className="fields">
        {field.name && <legend>{field.name}</legend>}
        {field.fields.map((inner) => (
          <Control key={inner.id} {...props} field={inner} initial={partOf(initial, inner)} />
        ))}
      </fieldset>
    );
  }
  const hint = [field.hint, field.kind === "lines" && t("form.lines")].filter(Boolean).join(" · ");
  return (
    <div className="field" data-kind={field.kind}>
      <label htmlFor={id}>
        {field.name || label}
        {!field.required && initial === undefined && <small> {t("form.optional")}</small>}
      </label>
      <Input {...props} id={id} hintId={hint ? `${id}-hint` : undefined} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type Editable = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

function Input({ field, draft, initial, onEdit, id, hintId }: Props & { id: string; hintId?: string }) {
  const { t } = useTranslation();
  const { kind, schema } = field;
  const shared = {
    id,
    "aria-describedby": hintId,
    // To a schema, empty text is a value, and the browser must not hold up a form that began with it.
    required: field.required && initial !== "",
    value: draft[field.id] ?? textOf(field, initial),
    onChange({ target }: ChangeEvent<Editable>): void {
      if (kind === "json") target.setCustomValidity(isJson(target.value) ? "" : t("form.badJson"));
      if (kind === "number") target.setCustomValidity(isLongNumber(target.value) ? t("form.longNumber") : "");
      onEdit(field.id, target.value);
    },
  };
  if (field.kind === "choice") {
    return (
      <select {...shared}>
        <option value="">{t("form.choose")}</option>
        {field.options.map((option) => (
          <option key={pretty(option)} value={pretty(option)}>
            {typeof option === "boolean"
              ? t(option ? "form.yes" : "form.no")
              : typeof option === "string"
                ? option
                : pretty(option)}
          </option>
        ))}
      </select>
    );
  }
  const placeholder = textOf(field, schema.default);
  if (kind === "number") {
    const [min, max] = [schema.minimum, schema.maximum].map((bound) =>
      typeof bound === "number" ? bound : undefined,
    );
    return (
      <input
        {...shared}
        type="number"
        step={schema.type === "integer" ? 1 : "any"}
        {...{ min, max, placeholder }}
      />
    );
  }
  const rows = Math.min(Math.max(shared.value.split("\n").length, kind === "json" ? 3 : 1), 16);
  return <textarea {...shared} rows={rows} placeholder={placeholder} spellCheck={kind === "text"} />;
}

function isJson(text: string): boolean {
  return text.trim() === "" || tryJson(text) !== undefined;
}
