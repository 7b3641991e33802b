import { plus } from "../../core/policy/reservations.js";
import { NO_USAGE } from "../../core/state.js";
import { loadProject } from "../../project/load.js";
import { shortPath } from "../../project/text.js";
import type { Stranded } from "../../runtime/app/app.js";
import { checkLive, type LiveReport } from "../../runtime/app/check-live.js";
import { check as checkConfig } from "../../runtime/app/open.js";
import { EXIT } from "../exit.js";
import type { Flags } from "../flags.js";
import { counted, dollars, excerpt, oneLine, table } from "../format.js";
import { printEither } from "../output.js";
import { driving, existing, located } from "../session.js";

export async function check(flags: Flags & { readonly live?: boolean }): Promise<number> {
  const project = await loadProject(flags.config);
  const { notes } = await located(project, checkConfig(project.config));
  const runs = (project.config.runs ?? []).map(({ spec: { name, kind, description } }) => ({
    name,
    kind,
    description,
  }));
  const live = flags.live ? await checkLive(project.config) : undefined;
  const stranded =
    flags.store === undefined
      ? undefined
      : await driving(project, existing(flags.store, flags), flags, "none", ({ app }) => app.stranded());
  const ok = !stranded?.length && live?.ok !== false;
  const lines = [
    `${shortPath(project.file)} is valid. It has ${runs.length === 0 ? "nothing to run." : "these to run:"}`,
    table(runs.map(({ name, kind, description }) => [`  ${name}`, kind, excerpt(description, 160)])),
    ...notes.map((note) => `Note: ${note}`),
    live && liveText(live),
    stranded && strandedText(stranded),
  ];
  printEither(flags, { ok, config: project.file, runs, notes, live: live?.calls, stranded }, () =>
    lines.filter(Boolean).join("\n"),
  );
  return ok ? EXIT.done : EXIT.failed;
}

function liveText({ calls }: LiveReport): string {
  if (calls.length === 0) return "It names no model to call.";
  // A table cuts its last column to the terminal, and a remedy must be read whole.
  const rows = table(calls.map(({ model, shape, status }) => [`  ${model}`, shape, status])).split("\n");
  const lines = calls.map(({ message }, at) => `${rows[at]}${message ? `: ${oneLine(message)}` : ""}`);
  const { inputTokens, outputTokens, usd } = calls.flatMap((call) => call.usage).reduce(plus, NO_USAGE);
  const tokens = inputTokens + outputTokens;
  return [`Live calls (${counted(tokens, "token")}, cost ${dollars(usd)}):`, ...lines].join("\n");
}

function strandedText(stranded: readonly Stranded[]): string {
  if (stranded.length === 0) return "It can continue every unfinished run in the store.";
  const lines = stranded.map(
    ({ id, tenant, name, reason }) => `  ${id} (${name}, tenant ${tenant}): ${oneLine(reason)}`,
  );
  return [`Deploying it would block ${counted(stranded.length, "unfinished run")}:`, ...lines].join("\n");
}
