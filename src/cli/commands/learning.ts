import { stringify } from "yaml";
import type { LEARNED } from "../../learning/runtime/learning.js";
import type { RecordView, Template } from "../../views/types.js";
import { EXIT } from "../exit.js";
import type { DeciderFlags, Flags } from "../flags.js";
import { counted, fields, oneLine, table } from "../format.js";
import { jsonText, printEither } from "../output.js";
import { continuing, deciderOf, reading } from "../session.js";

export function templates(flags: Flags & { limit: number }): Promise<number> {
  return reading(flags, async ({ app }) => {
    const all = await app.learning(flags).templates();
    const shown = all.slice(0, flags.limit);
    const more = all.length > shown.length ? [`And ${all.length - shown.length} more: raise --limit.`] : [];
    printEither(
      flags,
      shown,
      () => [...shown.map(templateText), ...more].join("\n\n") || "No plan has become a template yet.",
    );
    return EXIT.done;
  });
}

export function accept(flags: DeciderFlags & { wordings?: string[] }, id: string): Promise<number> {
  return reading(flags, async ({ app }) => {
    await app.learning(flags).accept(id, { by: deciderOf(flags).by, wordings: flags.wordings });
    printEither(flags, { id }, () => `Accepted ${id}. A wording that comes later is proposed afresh.`);
    return EXIT.done;
  });
}

export function drop(flags: Flags, id: string): Promise<number> {
  return reading(flags, async ({ app }) => {
    await app.learning(flags).drop(id);
    printEither(flags, { id }, () => `Dropped ${id}. The lead plans those requests again.`);
    return EXIT.done;
  });
}

/** The project's code, where there is one, says which steps write and so must keep their order. */
export function exportFlow(flags: Flags & { name?: string }, id: string): Promise<number> {
  return continuing(flags, "none", async ({ app }) => {
    const flows = { [flags.name ?? `template_${id}`]: await app.learning(flags).export(id) };
    printEither(flags, { flows }, () => stringify({ flows }, { aliasDuplicateObjects: false }).trimEnd());
    return EXIT.done;
  });
}

export function records(flags: Flags): Promise<number> {
  return reading(flags, async ({ app }) => {
    const all = await app.learning(flags).records();
    const head = ["FOR", "MEMBER", "GOOD", "BAD", "CHANCE", ""];
    printEither(flags, all, () =>
      all.length > 0 ? table([head, ...all.map(recordRow)]) : "No member has a record yet.",
    );
    return EXIT.done;
  });
}

export function forget(flags: Flags, what: (typeof LEARNED)[number] | "all"): Promise<number> {
  return reading(flags, async ({ app }) => {
    await app.learning(flags).reset(what === "all" ? undefined : what);
    printEither(
      flags,
      { forgot: what },
      () => `Forgot ${what === "all" ? "all that was learned" : `the ${what}`}.`,
    );
    return EXIT.done;
  });
}

function templateText({
  id,
  team,
  status,
  plan,
  writes,
  wordings,
  reused,
  saved,
  wouldSave,
}: Template): string {
  const said = wordings.map(({ id, text, planned, acceptedBy }) => {
    const standing = acceptedBy === undefined ? "" : `, accepted by ${acceptedBy}`;
    return oneLine(`${id}  ${text}  (planned ${counted(planned, "time")}${standing})`);
  });
  const steps = plan.tasks.map(({ task_id, assignee, input, each, where, when, depends_on = [] }) => {
    const parts = [
      input !== undefined && jsonText(input),
      each && `for each of ${each}`,
      where && `where ${where}`,
      when && `when ${when}`,
      depends_on.length > 0 && `after ${depends_on.join(", ")}`,
    ];
    return oneLine(`${task_id}: ${assignee} ${parts.filter(Boolean).join(" ")}`);
  });
  const details = {
    Wordings: said.join("\n"),
    Plan: steps.join("\n"),
    Saved: reused > 0 && `${counted(saved, "token")}, in ${counted(reused, "run")}`,
    "Would save": wouldSave > 0 && counted(wouldSave, "token"),
  };
  return `${id}  ${team}, ${status}, ${writes ? "can write" : "only reads"}\n${fields(details, "  ")}`;
}

function recordRow(record: RecordView): string[] {
  const { member, good, bad, chance, weak, weakFor } = record;
  return [
    record.for,
    member,
    good.toFixed(1),
    bad.toFixed(1),
    `${Math.round(chance * 100)}%`,
    weak ? "weak" : weakFor ? `weak for ${weakFor.join(", ")}` : "",
  ];
}
