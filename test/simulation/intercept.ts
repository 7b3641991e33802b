import type { Store } from "../../src/store/store.js";

/** `name` is such as "journal.append". `proceed` makes the real call. */
export type Interceptor = (
  name: string,
  proceed: () => Promise<unknown>,
  args: unknown[],
) => Promise<unknown>;

/** The calls that commit a transaction. */
export const COMMITS = new Set([
  "journal.create",
  "journal.append",
  "journal.appendLocked",
  "leases.claim",
  "leases.renew",
  "writeKeys.claim",
  "writeKeys.release",
  "messages.post",
  "messages.takeOver",
  "messages.handBack",
]);

/** The same store, with every call passing through `around`. Closing it leaves the real one open. */
export function intercept(store: Store, around: Interceptor): Store {
  const wrap = (group: string, methods: object) =>
    new Proxy(methods, {
      get:
        (_, method: string) =>
        (...args: unknown[]) =>
          around(`${group}.${method}`, () => methods[method](...args), args),
    });
  const groups = Object.entries(store).filter(([name, part]) => typeof part === "object" && name !== "db");
  return {
    ...store,
    ...Object.fromEntries(groups.map(([group, methods]) => [group, wrap(group, methods)])),
    templates: (tenant) => wrap("templates", store.templates(tenant)),
    close: async () => {},
  };
}
