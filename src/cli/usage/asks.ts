import { type Command, Option } from "commander";
import { commandsOf } from "./declare.js";
import { by, input, page, tenant } from "./options.js";

export function declareAsks(program: Command): void {
  const command = commandsOf(program.commandsGroup("Asks:"));
  const asks = () => import("../commands/asks.js");
  command(
    "inbox",
    "list what waits for a person",
    async () => (await asks()).inbox,
    new Option("--run <id>", "only those of this run"),
    new Option("--to <name>", "only those with this addressee"),
    ...page,
  );
  command(
    "approve <ask>",
    "approve an ask, and continue its run",
    async () => (await asks()).approve,
    input("edited arguments or an edited plan"),
    by,
    tenant,
  );
  command(
    "reject <ask>",
    "reject an ask, and continue its run",
    async () => (await asks()).reject,
    new Option("--reason <text>", "why: the agent or lead is told").makeOptionMandatory(),
    by,
    tenant,
  );
  command(
    "answer <ask> [value]",
    "answer an ask, and continue its run",
    async () => (await asks()).answer,
    input("the answer"),
    by,
    tenant,
  );
}
