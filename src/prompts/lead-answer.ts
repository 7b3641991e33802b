import { finishedTasks, plansOf } from "../core/kinds/team.js";
import type { ModelTask, TeamTask } from "../core/state.js";
import { briefOf } from "./brief.js";
import { bullets, type Conversation, correctionsBefore, DATA_RULE, paragraphs } from "./conversation.js";
import { isProse, outputRule, readOutput } from "./output.js";
import { guidanceFor, statusTable } from "./status.js";

const ANSWER =
  "You lead a team that has worked on a request. Write the one answer, in the request's language, from its results alone. Say plainly what is missing or was not done.";

export function leadAnswers(team: TeamTask, call: ModelTask): Conversation {
  const { output } = team.spec;
  const finished = finishedTasks(team);
  const usedUp = new Set(finished.flatMap(({ step }) => step?.needs ?? []));
  const final = new Set(finished.filter(({ id }) => !usedUp.has(id)));
  const constraints = bullets("Constraints:", plansOf(team).at(-1)?.plan.constraints ?? []);
  return {
    system: paragraphs(call.settings.instructions, ANSWER, DATA_RULE, outputRule(output)),
    messages: [
      {
        role: "user",
        text: paragraphs(briefOf(team), constraints, statusTable(team, final), guidanceFor(team)),
      },
      ...correctionsBefore(call),
    ],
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
