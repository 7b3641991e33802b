import { isProse } from "../../core/json.js";
import { plansLeft } from "../../core/kinds/team/rounds.js";
import { distinctWrites } from "../../core/kinds/tool/writes.js";
import { writtenOutput } from "../../core/spec.js";
import { type ModelTask, nodeOf, type TeamTask } from "../../core/state.js";
import { partsOfBrief } from "../brief.js";
import { type PromptBuilder, tokensIn } from "../builder.js";
import {
  bullets,
  type Conversation,
  correctionsBefore,
  DATA_RULE,
  faulty,
  paragraphs,
  roomAfter,
} from "../conversation.js";
import { dateFor } from "../date.js";
import { remark, writeBrief } from "../parts.js";
import { toolsRule } from "../replies/constrained.js";
import { type Reporting, replyOffer, reportRule } from "../replies/reporting.js";
import { toolTurn } from "../replies/tool-turn.js";
import { openingOf } from "../thread.js";
import { guidanceFor, plansBefore, statusTable } from "./status.js";

const ANSWER =
  "You lead a team that has worked on a request. Write the one answer, in the request's language, from its results alone. Say plainly what is missing, doubtful or was not done.";

export function leadAnswers(
  team: TeamTask,
  call: ModelTask,
  builder: PromptBuilder,
  distrusted: boolean,
): Conversation {
  const { writes, members } = team.spec;
  const output = writtenOutput(team.spec);
  const plans = plansBefore(team, call);
  // A lead that has just given no tasks has already said that there is nothing more to do.
  const mayPlanOn = writes && plansLeft(team, call.index).rounds > 0 && plans.at(-1)?.plan.tasks.length !== 0;
  const isUnwritten = writes && distinctWrites(plans).length === 0 && team.run.withdrawals.length === 0;
  const reporting: Reporting = {
    output,
    writes,
    mayPlanOn,
    mustReport: isUnwritten,
    tool: writes && isProse(output) ? "reply" : undefined,
  };
  const offers = replyOffer(reporting);
  const constrained = distrusted && offers.length > 0;
  const constraints = bullets("Constraints:", plans.at(-1)?.plan.constraints ?? []);
  const system = paragraphs(
    call.settings.instructions,
    ANSWER,
    DATA_RULE,
    constrained && toolsRule(offers),
    reportRule(reporting, constrained),
  );
  const room =
    roomAfter(builder, builder.note("instructions", [], system), offers) -
    tokensIn(JSON.stringify(correctionsBefore(call)));
  const parts = [
    ...partsOfBrief(team),
    remark("goal", team, constraints),
    ...statusTable(team, call),
    ...guidanceFor(team, call),
    ...dateFor(team),
  ];
  const opening = openingOf(builder, team, room, (left) => writeBrief(builder, parts, left)).messages;
  const messages = [...opening, ...correctionsBefore(call, builder)];
  const turn = toolTurn({
    id: call.id,
    request: team.input ?? null,
    system,
    messages,
    opening: opening.length,
    offers,
    reporting,
    constrained,
    callable: [{ name: "reply" }, ...members.map((name) => nodeOf(team.run.spec, name))],
    objection: ({ said }) =>
      isUnwritten && said === "done" && reporting.tool
        ? faulty("No write was made, so the status is not done.")
        : undefined,
  });
  return {
    ...turn,
    // The team's schema transforms the answer when the team ends, so here it only validates.
    async read(reply, checkOutput, checkPlan) {
      const read = await turn.read(
        reply,
        async (value) => {
          const checked = await checkOutput(value);
          return checked.ok ? { ok: true, value } : checked;
        },
        checkPlan,
      );
      return read.reading.kind === "calls"
        ? faulty("Your only tool is reply. Call it once, with valid arguments.")
        : read;
    },
  };
}
