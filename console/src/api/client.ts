import { currentKey } from "./session.js";
import type { ApiError } from "./types.js";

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

export type Query = Readonly<Record<string, string | number | undefined>>;

/** Leaves out what is empty. */
export function searchOf(query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === "" ? [] : [[name, String(value)]],
  );
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

/** A path whose interpolated parts are each one segment, whatever they hold. */
export function path(fixed: TemplateStringsArray, ...parts: string[]): string {
  return String.raw(fixed, ...parts.map(encodeURIComponent));
}

/** The URL is relative, so the console works under whatever prefix the server is mounted. */
export async function request(route: string, init: RequestInit): Promise<Response> {
  const headers = new Headers(init.headers);
  headers.set("authorization", `Bearer ${encodeURI(currentKey() ?? "")}`);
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
