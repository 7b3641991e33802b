import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Users } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { send } from "../api/client.js";
import { gist, isObject } from "../api/json.js";
import { queries, useMe } from "../api/queries.js";
import type { Json, Thread } from "../api/types.js";
import { path } from "../api/urls.js";
import { SchemaForm } from "../form/schema-form.js";
import { Dialog } from "../ui/dialog.js";
import { Mishap } from "../ui/states.js";

/** Its owner names a thread, and says who else reads it and adds to it. */
export function Share({ thread }: { thread: Thread }) {
  const { t } = useTranslation();
  const { user } = useMe();
  const client = useQueryClient();
  const [open, setOpen] = useState(false);
  const save = useMutation({
    mutationFn: (value: Json) =>
      send<Thread>("PATCH", path`threads/${thread.id}`, isObject(value) ? value : {}),
    onSuccess(saved) {
      client.setQueryData(queries.thread(thread.id).queryKey, saved);
      client.invalidateQueries({ queryKey: ["threads"] });
      setOpen(false);
    },
  });
  if (thread.owner !== user) return <small>{t("ask.sharedBy", { owner: thread.owner })}</small>;
  const properties = {
    title: { type: "string", title: t("ask.threadTitle") },
    members: {
      type: "array",
      items: { type: "string" },
      title: t("ask.members"),
      description: t("ask.membersHint"),
    },
  };
  return (
    <>
      <button type="button" className="button quiet" onClick={() => setOpen(true)}>
        <Users /> {t("ask.share")} {thread.members.length > 0 && thread.members.length}
      </button>
      {open && (
        <Dialog title={t("ask.share")} onClose={() => setOpen(false)}>
          <Mishap error={save.error} />
          <SchemaForm
            label={t("ask.share")}
            schema={{ type: "object", properties, required: ["title", "members"] }}
            initial={{ title: gist(thread.title), members: thread.members }}
            onSubmit={save.mutate}
          >
            <button type="submit" className="button primary" disabled={save.isPending}>
              {t("common.save")}
            </button>
          </SchemaForm>
        </Dialog>
      )}
    </>
  );
}
