import {
  CircleAlert,
  CircleCheck,
  Info,
  type LucideIcon,
  SearchX,
  TriangleAlert,
  Unplug,
} from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { isRefusal, Refusal } from "../api/client.js";

export function Empty(props: { icon: LucideIcon; title: string; hint?: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <props.icon />
      <h2>{props.title}</h2>
      {props.hint && <p>{props.hint}</p>}
      {props.children}
    </div>
  );
}

export function Loading() {
  const { t } = useTranslation();
  return (
    <div className="loading" role="status" aria-label={t("common.loading")}>
      <i />
      <i />
      <i />
    </div>
  );
}

const TONES = { bad: CircleAlert, warn: TriangleAlert, good: CircleCheck, info: Info };

export function Notice({ tone, children }: { tone: keyof typeof TONES; children: ReactNode }) {
  const Icon = TONES[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

/** What went wrong with something that the person just did. */
export function Mishap({ error }: { error: Error | null }) {
  const { t } = useTranslation();
  if (!error) return null;
  return <Notice tone="bad">{error instanceof Refusal ? error.message : t("error.offlineHint")}</Notice>;
}

interface Fetched<Data> {
  readonly data: Data | undefined;
  readonly error: Error | null;
  refetch(): unknown;
}

/** A query's three states. What was fetched earlier stays in view when a refresh fails. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Fetched<Data>;
  children: (data: Data) => ReactNode;
}) {
  const { t } = useTranslation();
  const { data, error } = query;
  if (data !== undefined) {
    return (
      <>
        {error && <Notice tone="warn">{t("error.stale")}</Notice>}
        {children(data)}
      </>
    );
  }
  if (!error) return <Loading />;
  if (isRefusal(error, 403, 404))
    return <Empty icon={SearchX} title={t("error.notFound")} hint={error.message} />;
  const refused = error instanceof Refusal;
  return (
    <Empty
      icon={refused ? CircleAlert : Unplug}
      title={t(refused ? "error.refused" : "error.offline")}
      hint={refused ? error.message : t("error.offlineHint")}
    >
      <button type="button" className="button" onClick={() => query.refetch()}>
        {t("common.tryAgain")}
      </button>
    </Empty>
  );
}

interface Pageable {
  readonly hasNextPage: boolean;
  readonly isFetchingNextPage: boolean;
  fetchNextPage(): unknown;
}

export function MorePages({ query }: { query: Pageable }) {
  const { t } = useTranslation();
  if (!query.hasNextPage) return null;
  return (
    <button
      type="button"
      className="button more"
      disabled={query.isFetchingNextPage}
      onClick={() => query.fetchNextPage()}
    >
      {t("common.loadMore")}
    </button>
  );
}
