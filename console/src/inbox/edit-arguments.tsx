import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { isObject } from "../api/json.js";
import { queries } from "../api/queries.js";
import type { InboxAsk, Json } from "../api/types.js";
import { schemaLike } from "../form/fields.js";
import { SchemaForm } from "../form/schema-form.js";
import { Loaded } from "../ui/states.js";

interface Props {
  readonly ask: InboxAsk;
  /** Its buttons. */
  readonly children: ReactNode;
  onSubmit(input: Json): void;
}

/** The form for an approval's arguments. It leaves out those that the engine binds, as it would ignore an edit. */
export function EditArguments({ ask: { id, input = null }, children, onSubmit }: Props) {
  const { t } = useTranslation();
  return (
    <Loaded query={useQuery(queries.askToEdit(id))}>
      {({ edit: { schema, bound = [] } = {} }) => {
        const free = isObject(input)
          ? Object.fromEntries(Object.entries(input).filter(([name]) => !bound.includes(name)))
          : input;
        return (
          <>
            {bound.length > 0 && <small>{t("inbox.bound", { names: bound.join(", ") })}</small>}
            <SchemaForm
              focused
              label={t("inbox.edit")}
              schema={schema ?? schemaLike(free)}
              initial={free}
              onSubmit={onSubmit}
            >
              {children}
            </SchemaForm>
          </>
        );
      }}
    </Loaded>
  );
}
