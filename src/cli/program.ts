import { createRequire } from "node:module";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { say } from "./output.js";

/** Takes a command's options and then its arguments, and gives the exit code. */
type Handler = (flags: never, ...args: never[]) => Promise<number>;

const STATUSES = ["running", "waiting", "blocked", "done", "failed", "cancelled"];
const EPILOGUE = `
Results go to standard output, progress to standard error.
Exit codes: 0 done, 1 failed or blocked, 2 bad usage or config, 3 waiting, 4 cancelled.`;

/** Only the words. A command's code is loaded when it is called, which keeps `--help` fast. */
export function createProgram(onExit: (code: number) => void): Command {
  const { version }: { version: string } = createRequire(import.meta.url)("../../package.json");
  const program = new Command("convoke")
    .description("Run teams of AI agents: checked plans, durable runs, no repeated payments.")
    .version(version)
    .option("--config <file>", "the project's config, or its folder (default: the nearest one)")
    .addOption(
      new Option(
        "--store <place>",
        "a file or a postgres:// URL (default: .convoke/runs.db beside the config)",
      ).env("CONVOKE_STORE"),
    )
    .option("--json", "print the result, or the error, as JSON")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: process.stdout.write.bind(process.stdout),
      outputError: (text) => say(text.trimEnd()),
    })
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText("after", EPILOGUE)
    .exitOverride();
  const commandsOf =
    (parent: Command) =>
    (usage: string, description: string, load: () => Promise<Handler>, ...options: Option[]) => {
      const declared = parent.command(usage).description(description);
      for (const option of options) declared.addOption(option);
      declared.action(async () => {
        const args = [declared.optsWithGlobals(), ...declared.processedArgs];
        onExit(await Reflect.apply(await load(), undefined, args));
      });
      return declared;
    };
  const command = commandsOf(program);

  const tenant = new Option("--tenant <id>", 'whose runs (default: "default")');
  const by = new Option("--by <name>", "who, for the journal (default: your user name)");
  const input = (what: string) =>
    new Option("--input <file>", `${what}, from a file or - for standard input`);
  const page = [
    new Option("--limit <count>", "how many to list").argParser(count).default(100),
    new Option("--after <id>", "the last one of the previous page"),
    tenant,
  ];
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

  program.commandsGroup("Projects:");
  command(
    "init [dir]",
    "write a small project that runs with no key",
    async () => (await import("./commands/init.js")).init,
    new Option("--yaml", "in YAML, not TypeScript"),
  );
  command(
    "check",
    "check the config; with --store, also the runs that wait in it",
    async () => (await import("./commands/check.js")).check,
  );

  program.commandsGroup("Runs:");
  const start = () => import("./commands/start.js");
  const inspect = () => import("./commands/inspect.js");
  const control = () => import("./commands/control.js");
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
    async () => (await import("./commands/cost.js")).cost,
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

  program.commandsGroup("Asks:");
  const asks = () => import("./commands/asks.js");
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

  program.commandsGroup("Evaluation and learning:");
  const evaluation = () => import("./commands/eval.js");
  const model = new Option("--model <name>", "a model in place of every agent's and lead's");
  const evalCommand = command(
    "eval <suite>",
    "run a suite of cases, in YAML or JSON Lines",
    async () => (await evaluation()).evalSuite,
    new Option("--only <ids>", "only these cases, separated by commas").argParser(listed),
    new Option("--half <half>", "only one fixed half of the cases").choices(["tune", "report"]),
    new Option("--limit <count>", "only a fixed sample of this many").argParser(count),
    new Option("--repeats <count>", "trials of each case (default: 1)").argParser(count),
    new Option("--concurrency <count>", "trials at once (default: 4)").argParser(count),
    new Option("--replay", "play the cases' recordings, and call nothing").conflicts("model"),
    model,
    new Option("--judge <name>", "the judge's model"),
    new Option("--baseline <file>", "compare with this, and fail only on a regression"),
    new Option("--tolerance <share>", "how far a case's pass rate may fall (default: 0)").argParser(amount),
    new Option("--save <file>", "save the results as a baseline"),
    new Option("--junit <file>", "also write the results as JUnit XML"),
  );
  commandsOf(evalCommand)(
    "routing",
    "train a router's classifier, and score it on labelled requests",
    async () => (await import("./commands/eval-routing.js")).evalRouting,
    new Option("--train <files...>", "JSON Lines of { text, label } to learn from").makeOptionMandatory(),
    new Option("--valid <files...>", "to set the threshold on (default: parts of the training set)"),
    new Option("--test <files...>", "to score on").makeOptionMandatory(),
    new Option("--embeddings <model>", "also use this embedding model: an alias, or provider/model"),
    new Option("--precision <share>", "the precision to aim for (default: 0.975)").argParser(amount),
    new Option("--nobody <label>", "the label of requests that fit nobody").default("oos"),
  );
  command(
    "case <id>",
    "print a run as a case, on one line",
    async () => (await evaluation()).makeCase,
    tenant,
  );
  command(
    "fork <id>",
    "run again from a task, keeping what came before",
    async () => (await evaluation()).fork,
    new Option("--from <task>", "the task's path, or the end of it").makeOptionMandatory(),
    model,
    input("that task's input"),
    new Option("--id <id>", "the new run's id"),
    tenant,
  );
  const learning = () => import("./commands/learning.js");
  const templateCommand = commandsOf(
    command(
      "templates",
      "list cached plans, first those that would save most",
      async () => (await learning()).templates,
      new Option("--limit <count>", "how many to list").argParser(count).default(20),
      tenant,
    ),
  );
  templateCommand(
    "accept <id>",
    "let a template that can write be reused",
    async () => (await learning()).accept,
    new Option("--wordings <ids>", "only for these, separated by commas").argParser(listed),
    by,
  );
  templateCommand("drop <id>", "forget a template", async () => (await learning()).drop);
  templateCommand(
    "export <id>",
    "print a template as a flow for convoke.yaml",
    async () => (await learning()).exportFlow,
    new Option("--name <name>", "the flow's name"),
  );
  command("records", "show how each member has lately done", async () => (await learning()).records, tenant);
  command("forget", "forget what was learned", async () => (await learning()).forget, tenant).addArgument(
    new Argument("<what>").choices(["templates", "records", "corrections", "all"]),
  );

  program.commandsGroup("Server:");
  const redis = new Option("--redis <url>", "keep a cluster's queue in this Redis").env("CONVOKE_REDIS");
  command(
    "serve",
    "serve the HTTP API and the console, and drive runs",
    async () => (await import("./commands/serve.js")).serve,
    new Option("--port <number>", "0 takes a free one (default: 4400)").argParser(port),
    new Option("--host <address>", "0.0.0.0 for every interface (default: 127.0.0.1)"),
    redis,
  );
  command(
    "worker",
    "drive runs, with no open port",
    async () => (await import("./commands/worker.js")).worker,
    new Option("--max-runs <count>", "how many at once (default: 1,000)").argParser(count),
    new Option("--grace <duration>", "how long calls in flight get to land on SIGTERM").default("10s"),
    redis,
  );
  command(
    "copy",
    "copy a SQLite store into PostgreSQL",
    async () => (await import("./commands/copy.js")).copy,
    new Option("--from <file>", "the store, which no process may be using").makeOptionMandatory(),
    new Option("--to <url>", "a postgres:// URL with no runs or keys yet").makeOptionMandatory(),
  );
  const keys = () => import("./commands/keys.js");
  const keyCommand = commandsOf(
    program.command("key").description("make, list and revoke the server's keys"),
  );
  const names = (flags: string, description: string) =>
    new Option(flags, `${description}, separated by commas`).argParser(listed);
  keyCommand(
    "create",
    "make a key, and print it",
    async () => (await keys()).create,
    new Option("--user <id>", "whose it is").makeOptionMandatory(),
    names("--role <list>", "viewer, requester, approver, agent, admin or monitor").makeOptionMandatory(),
    names("--scopes <list>", "what its runs may do, or * for all"),
    names("--groups <list>", "whose asks it may decide, or * for all"),
    tenant,
  );
  keyCommand(
    "list",
    "list keys, without their secrets",
    async () => (await keys()).list,
    ...page.filter((option) => option !== tenant),
    new Option("--tenant <id>", "only this tenant's"),
  );
  keyCommand("revoke <id>", "revoke a key at once", async () => (await keys()).revoke);
  return program.commandsGroup("Help:").helpCommand(true);
}

function count(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, 1 or more.");
}

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a number from 0 to 65535.");
}

/** The option may also be repeated. */
function listed(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}

function amount(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0, such as 0.50.");
}
