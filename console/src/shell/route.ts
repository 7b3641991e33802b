import { useMemo, useSyncExternalStore } from "react";
import { type Query, searchOf } from "../api/urls.js";

/** `#/VIEW/ID?PARAMS`. Everything is in the hash, so that the server needs to know of no route. */
export interface Route {
  readonly view: string;
  readonly id?: string;
  readonly params: Readonly<Record<string, string | undefined>>;
}

export function href(view: string, id?: string, params?: Query): string {
  return `#/${view}${id === undefined ? "" : `/${encodeURIComponent(id)}`}${searchOf(params)}`;
}

export function parseRoute(hash: string): Route {
  const [, view = "", id, search] = /^#\/([^/?]*)(?:\/([^?]+))?(?:\?(.*))?/.exec(hash) ?? [];
  // URLSearchParams decodes without throwing on a mistyped escape.
  const decoded = id && new URLSearchParams(`id=${id.replace(/[+&]/g, encodeURIComponent)}`).get("id");
  return { view, id: decoded || undefined, params: Object.fromEntries(new URLSearchParams(search)) };
}

export function navigate(to: string): void {
  location.hash = to;
}

/** Changes the current view's parameters, with no new step for the back button. */
export function setParams(change: Query): void {
  const { view, id, params } = parseRoute(location.hash);
  history.replaceState(null, "", href(view, id, { ...params, ...change }));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

function subscribe(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parseRoute(hash), [hash]);
}
