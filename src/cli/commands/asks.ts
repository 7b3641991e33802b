import { ConvokeError } from "../../core/errors.js";
import type { App } from "../../runtime/app/app.js";
import type { Run } from "../../runtime/app/run.js";
import { type DeciderFlags, languageOf, type PageFlags } from "../flags.js";
import { follow } from "../follow.js";
import { printPage } from "../output.js";
import { askText } from "../report.js";
import { continuing, deciderOf, reading } from "../session.js";
import { valueFrom } from "../values.js";

export async function inbox(flags: PageFlags & { run?: string; to?: string }): Promise<void> {
  const { tenant, limit, after, run, to } = flags;
  const language = languageOf(flags);
  const page = await reading(flags, ({ app }) => app.asks({ tenant, limit, after, run, to, language }));
  printPage(page, flags, "Nothing waits for a person.", () =>
    page.map((ask) => askText(ask, flags)).join("\n\n"),
  );
}

export async function approve(flags: DeciderFlags, ask: string): Promise<number> {
  const input = await valueFrom(undefined, flags.input, false);
  return decide(flags, (app) => app.approve(ask, { ...deciderOf(flags), input }));
}

export function reject(flags: DeciderFlags & { reason: string }, ask: string): Promise<number> {
  return decide(flags, (app) => app.reject(ask, { ...deciderOf(flags), reason: flags.reason }));
}

export async function answer(flags: DeciderFlags, ask: string, text?: string): Promise<number> {
  const value = await valueFrom(text, flags.input);
  if (value === undefined)
    throw new ConvokeError("bad-usage", "Give the answer after the ask, or with --input.");
  return decide(flags, (app) => app.answer(ask, { ...deciderOf(flags), value }));
}

function decide(flags: DeciderFlags, record: (app: App) => Promise<Run>): Promise<number> {
  return continuing(flags, "own", async (session) => follow(session, await record(session.app)));
}
