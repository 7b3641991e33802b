import { finishedTasks } from "../core/planned.js";
import type { ModelTask, TeamTask } from "../core/state.js";
import { partsOfBrief, writeBrief } from "./brief.js";
import {
  bullets,
  type Conversation,
  correctionsBefore,
  DATA_RULE,
  paragraphs,
  roomAfter,
} from "./conversation.js";
import { isProse, outputRule, readOutput } from "./output.js";
import { type Sheet, tokensIn } from "./sheet.js";
import { guidanceFor, plansBefore, statusTable } from "./status.js";

const ANSWER =
  "You lead a team that has worked on a request. Write the one answer, in the request's language, from its results alone. Say plainly what is missing, doubtful or was not done.";

export function leadAnswers(team: TeamTask, call: ModelTask, sheet: Sheet): Conversation {
  const { output } = team.spec;
  const finished = finishedTasks(team, call.index);
  const usedUp = new Set(finished.flatMap(({ step }) => step?.needs ?? []));
  const final = new Set(finished.filter(({ id }) => !usedUp.has(id)));
  const plans = plansBefore(team, call);
  const constraints = bullets("Constraints:", plans.at(-1)?.plan.constraints ?? []);
  const system = paragraphs(call.settings.instructions, ANSWER, DATA_RULE, outputRule(output));
  const room =
    roomAfter(sheet, sheet.note("instructions", [], system)) -
    tokensIn(JSON.stringify(correctionsBefore(call)));
  const parts = [
    ...partsOfBrief(team),
    { kind: "goal", from: [team.path], words: constraints } as const,
    ...statusTable(plans, final),
    ...guidanceFor(team, call),
  ];
  return {
    system,
    messages: [{ role: "user", text: writeBrief(sheet, parts, room) }, ...correctionsBefore(call, sheet)],
    tools: [],
    schema: isProse(output) ? undefined : output,
    streams: isProse(output),
    // The team's own schema transforms the answer when the team ends, so here it only passes judgement.
    read: (reply, checkOutput) =>
      readOutput(reply, output, async (value) => {
        const checked = await checkOutput(value);
        return checked.ok ? { ok: true, value } : checked;
      }),
  };
}
