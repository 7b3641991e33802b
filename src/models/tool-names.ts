import { createHash } from "node:crypto";

/** A name that every provider accepts. It depends on the tool's name alone, so it holds across turns and restarts. */
export function wireName(name: string): string {
  if (/^[A-Za-z_][\w-]{0,63}$/.test(name)) return name;
  const words = name.match(/[A-Za-z0-9]+/g) ?? [];
  const digest = createHash("sha256").update(name).digest("hex").slice(0, 10);
  return `${["tool", ...words].join("_").slice(0, 53)}_${digest}`;
}
