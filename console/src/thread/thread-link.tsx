import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { queries, useMe } from "../api/queries.js";
import { href } from "../shell/route.js";

/** Leads staff to a conversation in the inbox, and its requesters to it under Ask. Those who may not read it get none. */
export function ThreadLink({ id, className }: { id: string; className?: string }) {
  const { t } = useTranslation();
  const { user, roles } = useMe();
  const thread = useQuery({ ...queries.thread(id), refetchInterval: false }).data;
  if (!thread) return null;
  const asks = roles.includes("requester") && (thread.owner === user || !thread.isStaff);
  return (
    <a className={className} href={asks ? href("ask", id) : href("inbox", undefined, { thread: id })}>
      {t("run.openThread")}
    </a>
  );
}
