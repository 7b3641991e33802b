import { basename, delimiter, dirname, join, sep } from "node:path";
import { shortPath } from "../project/text.js";
import { withoutPassword } from "../store/sql/postgres-address.js";
import type { Flags } from "./flags.js";

/** A command that can be pasted into a shell, and acts where this one did. `options` are taken as pairs. */
export function commandLine(
  flags: Flags,
  name: string,
  args: readonly string[] = [],
  options: Readonly<Record<string, string | undefined>> = {},
): string {
  const { config, tenant } = flags;
  // What is printed ends up in logs.
  const isImplied = flags.store === process.env.CONVOKE_STORE;
  const store = flags.store === undefined || isImplied ? undefined : withoutPassword(flags.store);
  const given = Object.entries({ ...options, config, store, tenant }).flatMap(([option, value]) =>
    value === undefined ? [] : [`--${option}`, value],
  );
  const rest = args.some((arg) => arg.startsWith("-")) ? [...given, "--", ...args] : [...args, ...given];
  return [...program(), name, ...rest].map(quoted).join(" ");
}

function quoted(word: string): string {
  if (/^[\p{L}\p{N}_./:+-]+$/u.test(word)) return word;
  return process.platform === "win32"
    ? `"${word.replaceAll('"', '""')}"`
    : `'${word.replaceAll("'", "'\\''")}'`;
}

/** `npx convoke` is offered only where npx would find this very copy, and not look in a registry. */
function program(): string[] {
  const script = process.argv[1] ?? "";
  const folder = dirname(script);
  if (folder.endsWith(join(sep, "node_modules", ".bin"))) {
    const project = join(folder, "..", "..", sep);
    if (join(process.cwd(), sep).startsWith(project)) return ["npx", "convoke"];
  } else if (process.env.PATH?.split(delimiter).includes(folder)) {
    return [basename(script)];
  }
  return ["node", shortPath(script)];
}
