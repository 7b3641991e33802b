import type { Runnable } from "../../../define/runnable.js";
import type { Accounts } from "../../../tools/accounts.js";

/**
 * Throws unless each account grants exactly what its holder's tools need. An agent holds its account
 * for all its tools; the tools that name one account themselves hold it together.
 */
export async function verifyGrants(runnables: readonly Runnable[], accounts: Accounts): Promise<void> {
  const named = new Map<string, Runnable[]>();
  const checks: Promise<void>[] = [];
  for (const runnable of runnables) {
    const { account, kind, name } = runnable.spec;
    if (account === undefined) continue;
    if (kind === "tool") named.set(account, [...(named.get(account) ?? []), runnable]);
    else
      checks.push(accounts.verify(account, `${kind} "${name}"`, scopesOf(runnable.parts.flatMap(borrowers))));
  }
  for (const [account, tools] of named) {
    checks.push(
      accounts.verify(account, tools.map(({ name }) => `tool "${name}"`).join(", "), scopesOf(tools)),
    );
  }
  await Promise.all(checks);
}

/** The tools at or beneath a part that use their agent's credential. */
function borrowers(part: Runnable): Runnable[] {
  const { kind, account } = part.spec;
  if (kind === "agent" || kind === "team") return [];
  return [...(kind === "tool" && account === undefined ? [part] : []), ...part.parts.flatMap(borrowers)];
}

function scopesOf(tools: readonly Runnable[]): string[] {
  return [...new Set(tools.flatMap(({ spec }) => spec.scopes))];
}
