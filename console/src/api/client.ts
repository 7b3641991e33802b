import i18next from "i18next";
import { currentKey } from "./session.js";
import type { ApiError } from "./types.js";
import { type Query, searchOf } from "./urls.js";

/** A refusal by the server. A server that cannot be reached gives fetch's own TypeError instead. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function isRefusal(error: unknown, ...statuses: number[]): boolean {
  return error instanceof Refusal && statuses.includes(error.status);
}

/** Whether asking again could give another result. */
export function isPassing(error: unknown): boolean {
  return !(error instanceof Refusal) || error.status === 429 || error.status >= 500;
}

/** The URL is relative, so the console works under whatever prefix the server is mounted. */
export async function request(route: string, init: RequestInit): Promise<Response> {
  const headers = new Headers(init.headers);
  headers.set("authorization", `Bearer ${encodeURI(currentKey() ?? "")}`);
  headers.set("accept-language", i18next.language);
  const response = await fetch(`v1/${route}`, { ...init, headers });
  if (response.ok) return response;
  // A proxy in between may answer in its own words.
  const body: Partial<ApiError> | null = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.error?.message ?? `HTTP ${response.status}`);
}

export async function get<Reply>(route: string, query?: Query, signal?: AbortSignal): Promise<Reply> {
  return (await request(route + searchOf(query), { signal })).json();
}

export async function send<Reply>(
  method: "POST" | "PATCH",
  route: string,
  body: object = {},
): Promise<Reply> {
  const headers = { "content-type": "application/json" };
  return (await request(route, { method, headers, body: JSON.stringify(body) })).json();
}
