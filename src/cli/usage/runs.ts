import { type Command, Option } from "commander";
import { commandsOf } from "./declare.js";
import { amount, by, count, input, page, tenant } from "./options.js";

const STATUSES = ["running", "waiting", "blocked", "done", "failed", "cancelled"];

const request = [
  input("the input"),
  new Option("--file <path>", "attach a file; may be repeated").argParser((path, paths: string[] = []) => [
    ...paths,
    path,
  ]),
  new Option("--encoding <name>", "of attached text that is not UTF-8: gbk, or FILE=gbk for one").argParser(
    (name: string, names: string[] = []) => [...names, name],
  ),
  new Option("--tokens <count>", "the token budget").argParser(count),
  new Option("--usd <amount>", "the budget in US dollars").argParser(amount),
  new Option("--requester <id>", "who is asking (default: nobody, with every scope)"),
  new Option("--scopes <list>", "what the requester may have done, separated by commas"),
  tenant,
];

export function declareRuns(program: Command): void {
  const command = commandsOf(program.commandsGroup("Runs:"));
  const start = () => import("../commands/start.js");
  const inspect = () => import("../commands/inspect.js");
  const control = () => import("../commands/control.js");
  command(
    "plan [name] [text]",
    "print a team's plan, and run none of it",
    async () => (await start()).plan,
    ...request,
  );
  command(
    "run [name] [text]",
    "start a run, and follow it",
    async () => (await start()).run,
    new Option("--id <id>", "the run's id: the same id gives the same run"),
    new Option("--thread <id>", "lets it see the earlier requests and answers in this thread"),
    new Option("--plan <file>", "a plan for the team to run, from a file or -"),
    ...request,
  );
  command(
    "runs",
    "list runs, newest first",
    async () => (await inspect()).runs,
    new Option("--status <status>", "only those with this status").choices(STATUSES),
    new Option("--name <name>", "only those of this runnable"),
    new Option("--thread <id>", "only those in this thread"),
    ...page,
  );
  command(
    "show <id> [path]",
    "show a run, or one task in full",
    async () => (await inspect()).show,
    new Option("--prompt", "for a model call: what it was sent, and its reply"),
    tenant,
  );
  command(
    "cost",
    "total the tokens and money spent",
    async () => (await import("../commands/cost.js")).cost,
    new Option("--by <what>", "what to total by")
      .choices(["run", "agent", "model", "day", "prompt"])
      .default("model"),
    new Option("--days <count>", "how many days count, today among them").argParser(count).default(30),
    new Option("--limit <count>", "how many rows").argParser(count).default(1000),
    tenant,
  );
  command("resume [id]", "continue runs that were cut off", async () => (await control()).resume, tenant);
  command("retry <id>", "continue a failed or blocked run", async () => (await control()).retry, tenant);
  command("cancel <id>", "cancel a run", async () => (await control()).cancel, by, tenant);
  command(
    "signal <id> <name> [value]",
    "send a run a signal",
    async () => (await control()).signal,
    input("the value"),
    by,
    tenant,
  );
  command(
    "correct <id> <member>",
    "teach a router who should have had a request",
    async () => (await control()).correct,
    new Option("--path <path>", "which router, where the run has several"),
    by,
    tenant,
  );
  command(
    "prune",
    "delete runs that ended long ago",
    async () => (await control()).prune,
    new Option("--older-than <duration>", 'such as "12h" or "90d"').default("30d"),
  );
}
