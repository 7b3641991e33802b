import * as is from "./options.js";

/** What remote agents need of the hub, which is any server on this store. */
export interface HubConfig {
  /** Where workers reach the server. Without it they must answer at once, and cannot ask for more work. */
  readonly url?: string;
  /**
   * The origins that agents may register at, such as "https://*.agents.example.com" or "http://10.0.3.*:*".
   * Whoever registers makes the hub send requests, so by default nobody can.
   */
  readonly workers?: readonly string[];
}

export const HUB_RULE: is.Rule = is.record({
  url: is.httpUrl,
  workers: is.listOf(
    is.matching(
      /^https?:\/\/([\w.*-]+|\[[\da-f:]+\])(:(\d+|\*))?$/i,
      'an origin with no path, such as "https://*.agents.example.com" or "http://127.0.0.1:*"',
    ),
  ),
});

/** A `*` stands for one label of a name, one number of an address, or a port. */
export function allowsWorker(hub: HubConfig | undefined, url: string): boolean {
  if (!is.httpUrl.test(url)) return false;
  const { protocol, hostname, port } = new URL(url);
  const usual = protocol === "https:" ? "443" : "80";
  return (hub?.workers ?? []).some((origin) => {
    const pattern = /:(\d+|\*)$/.test(origin) ? origin : `${origin}:${usual}`;
    // In an address, a star must not let in a name such as 10.0.3.example.
    const part = /\/\/[\d.*]+:/.test(pattern) ? "\\d+" : "[\\w-]+";
    const source = pattern.replace(/[.[\]]/g, "\\$&").replaceAll("*", part);
    return new RegExp(`^${source}$`, "i").test(`${protocol}//${hostname}:${port || usual}`);
  });
}
