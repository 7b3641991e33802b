import { stringify } from "yaml";
import type { LEARNED } from "../../learning/runtime/learning.js";
import type { RecordView, Template } from "../../views/types.js";
import type { DeciderFlags, Flags } from "../flags.js";
import { counted, fields, oneLine, table } from "../format.js";
import { jsonText, printEither } from "../output.js";
import { continuing, deciderOf, reading } from "../session.js";

export { exportFlow as export };

export async function templates(flags: Flags & { limit: number }): Promise<void> {
  const all = await reading(flags, ({ app }) => app.learning(flags).templates());
  const shown = all.slice(0, flags.limit);
  const more = all.length > shown.length ? [`And ${all.length - shown.length} more: raise --limit.`] : [];
  const text = [...shown.map(templateText), ...more].join("\n\n");
  printEither(flags, shown, () => text || "No plan has become a template yet.");
}

export async function accept(flags: DeciderFlags & { wordings?: string[] }, id: string): Promise<void> {
  await reading(flags, ({ app }) =>
    app.learning(flags).accept(id, { by: deciderOf(flags).by, wordings: flags.wordings }),
  );
  printEither(flags, { id }, () => `Accepted ${id}. A wording that comes later is proposed afresh.`);
}

export async function drop(flags: Flags, id: string): Promise<void> {
  await reading(flags, ({ app }) => app.learning(flags).drop(id));
  printEither(flags, { id }, () => `Dropped ${id}. The lead plans those requests again.`);
}

/** The project's code, where there is one, says which steps write and so must keep their order. */
async function exportFlow(flags: Flags & { name?: string }, id: string): Promise<void> {
  const flow = await continuing(flags, "none", ({ app }) => app.learning(flags).export(id));
  const flows = { [flags.name ?? `template_${id}`]: flow };
  printEither(flags, { flows }, () => stringify({ flows }, { aliasDuplicateObjects: false }).trimEnd());
}

export async function records(flags: Flags): Promise<void> {
  const all = await reading(flags, ({ app }) => app.learning(flags).records());
  const head = ["FOR", "MEMBER", "GOOD", "BAD", "CHANCE", ""];
  printEither(flags, all, () =>
    all.length > 0 ? table([head, ...all.map(recordRow)]) : "No member has a record yet.",
  );
}

export async function forget(flags: Flags, what: (typeof LEARNED)[number] | "all"): Promise<void> {
  await reading(flags, ({ app }) => app.learning(flags).reset(what === "all" ? undefined : what));
  const forgot = what === "all" ? "all that was learned" : `the ${what}`;
  printEither(flags, { forgot: what }, () => `Forgot ${forgot}.`);
}

function templateText(template: Template): string {
  const { id, team, status, plan, writes, wordings, reused, saved, wouldSave } = template;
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
