/** Every command, with its arguments and options. What each does is in commands/, under the command's own name. */

import { Argument, type Command, Option } from "commander";
import { EXIT } from "./exit.js";
import { amount, by, count, input, limit, listed, page, port, repeated, tenant } from "./options.js";

/** In the order of the help. */
export const GROUPS = [
  declareProjects,
  declareRuns,
  declareAsks,
  declareThreads,
  declareMemory,
  declareLearning,
  declareServer,
];

/** Takes a command's options and then its arguments, and gives the exit code, or nothing for success. */
type Handler = (flags: never, ...args: never[]) => Promise<number> | Promise<void>;

/** Gives a function that adds one of a module's commands. The module is loaded on use, which keeps `--help` fast. */
function commandsOf<Name extends string>(parent: Command, load: () => Promise<Record<Name, Handler>>) {
  return (usage: Name | `${Name} ${string}`, description: string, ...options: Option[]): Command => {
    const declared = parent.command(usage).description(description);
    for (const option of options) declared.addOption(option);
    return declared.action(async () => {
      const handler = Reflect.get(await load(), declared.name());
      const args = [declared.optsWithGlobals(), ...declared.processedArgs];
      process.exitCode = (await Reflect.apply(handler, undefined, args)) ?? EXIT.done;
    });
  };
}

function declareProjects(program: Command): void {
  program.commandsGroup("Projects:");
  const init = commandsOf(program, () => import("./commands/init.js"));
  init(
    "init [dir]",
    "write a small project that runs with no key",
    new Option("--yaml", "in YAML, not TypeScript"),
  );
  const check = commandsOf(program, () => import("./commands/check.js"));
  check(
    "check",
    "check the config; with --store, also the runs that wait in it",
    new Option("--live", "also make a few small, paid calls to each model"),
  );
}

const STATUSES = ["running", "waiting", "blocked", "done", "failed", "cancelled"];

const request = [
  input("the input"),
  new Option("--file <path>", "attach a file; may be repeated").argParser(repeated),
  new Option("--encoding <name>", "of attached text that is not UTF-8: gbk, or FILE=gbk for one").argParser(
    repeated,
  ),
  new Option("--tokens <count>", "the token budget").argParser(count),
  new Option("--usd <amount>", "the budget in US dollars").argParser(amount),
  new Option("--requester <id>", "who is asking (default: nobody, with every scope)"),
  new Option("--scopes <list>", "what the requester may have done, separated by commas"),
  new Option("--context <json>", "a JSON object for instructions, tools and guards, or its file"),
  new Option("--time-zone <name>", "the requester's, such as Asia/Shanghai (default: this machine's)"),
  tenant,
];

function declareRuns(program: Command): void {
  program.commandsGroup("Runs:");
  const start = commandsOf(program, () => import("./commands/start.js"));
  const inspect = commandsOf(program, () => import("./commands/inspect.js"));
  const control = commandsOf(program, () => import("./commands/control.js"));
  start("plan [name] [text]", "print a team's plan, and run none of it", ...request);
  start(
    "run [name] [text]",
    "start a run, and follow it",
    new Option("--id <id>", "the run's id: the same id gives the same run"),
    new Option("--thread <id>", "send it as a message in this thread, where it may answer a question"),
    new Option("--plan <file>", "a plan for the team to run, from a file or -"),
    ...request,
  );
  inspect(
    "runs",
    "list runs, newest first",
    new Option("--status <status>", "only those with this status").choices(STATUSES),
    new Option("--name <name>", "only those of this runnable"),
    new Option("--thread <id>", "only those in this thread"),
    ...page,
    tenant,
  );
  inspect(
    "show <id> [path]",
    "show a run, or one task in full",
    new Option("--prompt", "for a model call: what it was sent, and its reply"),
    tenant,
  );
  const cost = commandsOf(program, () => import("./commands/cost.js"));
  cost(
    "cost",
    "total the tokens and money spent",
    new Option("--by <what>", "what to total by")
      .choices(["run", "agent", "model", "day", "prompt"])
      .default("model"),
    new Option("--days <count>", "how many days count, today among them").argParser(count).default(30),
    new Option("--limit <count>", "how many rows").argParser(count).default(1000),
    tenant,
  );
  control("resume [id]", "continue runs that were cut off", tenant);
  control("retry <id>", "continue a failed or blocked run", tenant);
  control("cancel <id>", "cancel a run", by, tenant);
  control("signal <id> <name> [value]", "send a run a signal", input("the value"), by, tenant);
  control(
    "correct <id> <member>",
    "teach a router who should have had a request",
    new Option("--path <path>", "which router, where the run has several"),
    by,
    tenant,
  );
  control(
    "prune",
    "delete runs that ended long ago",
    new Option("--older-than <duration>", 'such as "12h" or "90d"').default("30d"),
  );
}

function declareAsks(program: Command): void {
  program.commandsGroup("Asks:");
  const asks = commandsOf(program, () => import("./commands/asks.js"));
  asks(
    "inbox",
    "list what waits for a person",
    new Option("--run <id>", "only those of this run"),
    new Option("--to <name>", "only those with this addressee"),
    ...page,
    tenant,
  );
  asks(
    "approve <ask>",
    "approve an ask, and continue its run",
    input("edited arguments or an edited plan"),
    by,
    tenant,
  );
  asks(
    "reject <ask>",
    "reject an ask, and continue its run",
    new Option("--reason <text>", "why: the agent or lead is told").makeOptionMandatory(),
    by,
    tenant,
  );
  asks("answer <ask> [value]", "answer an ask, and continue its run", input("the answer"), by, tenant);
}

function declareMemory(program: Command): void {
  program.commandsGroup("Memory:");
  const parent = program.command("memory").description("see and change what is remembered of a requester");
  const memory = commandsOf(parent, () => import("./commands/memory.js"));
  memory("facts <requester>", "list the facts that are kept", tenant);
  memory("search <requester> <query>", "search what they have said in any thread", limit(10), tenant);
  memory("correct <requester> <topic> <text>", "replace a fact's text", by, tenant);
  memory("delete <requester> <topic>", "delete a fact", tenant);
  memory("clear <requester>", "delete every fact, and stop finding what they have said", tenant);
}

function declareThreads(program: Command): void {
  program.commandsGroup("Conversations:");
  const group = program
    .command("threads")
    .description("read conversations, and act in them as staff")
    .addOption(tenant);
  const threads = commandsOf(group, () => import("./commands/threads.js"));
  threads("list", "list threads, the most recently used first", ...page);
  threads(
    "messages <id>",
    "print a thread's latest messages, oldest first",
    limit(100),
    new Option("--before <number>", "only those before this message").argParser(count),
    new Option("--after <number>", "the first ones after this message").argParser(count),
  );
  threads(
    "post <id> <text>",
    "write in a thread as staff",
    by,
    new Option("--id <id>", "the message's own id, so that it is posted once"),
  );
  threads("take-over <id>", "stop models from answering in a thread", by);
  threads("hand-back <id>", "let models answer again", by);
}

function declareLearning(program: Command): void {
  program.commandsGroup("Evaluation and learning:");
  const evaluation = commandsOf(program, () => import("./commands/eval.js"));
  const model = new Option("--model <name>", "a model in place of every agent's and lead's");
  const evalCommand = evaluation(
    "eval <suite>",
    "run a suite of cases, in YAML or JSON Lines",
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
  const scoring = commandsOf(evalCommand, () => import("./commands/eval-routing.js"));
  scoring(
    "routing",
    "train a router's classifier, and score it on labelled requests",
    new Option("--train <files...>", "JSON Lines of { text, label } to learn from").makeOptionMandatory(),
    new Option("--valid <files...>", "to set the threshold on (default: parts of the training set)"),
    new Option("--test <files...>", "to score on").makeOptionMandatory(),
    new Option("--embeddings <model>", "also use this embedding model: an alias, or provider/model"),
    new Option("--precision <share>", "the precision to aim for (default: 0.975)").argParser(amount),
    new Option("--nobody <label>", "the label of requests that fit nobody").default("oos"),
  );
  evaluation("case <id>", "print a run as a case, on one line", tenant);
  evaluation(
    "fork <id>",
    "run again from a task, keeping what came before",
    new Option("--from <task>", "the task's path, or the end of it").makeOptionMandatory(),
    model,
    input("that task's input"),
    new Option("--id <id>", "the new run's id"),
    tenant,
  );
  const loadLearning = () => import("./commands/learning.js");
  const learning = commandsOf(program, loadLearning);
  const list = learning(
    "templates",
    "list cached plans, first those that would save most",
    limit(20),
    tenant,
  );
  const templates = commandsOf(list, loadLearning);
  templates(
    "accept <id>",
    "let a template be reused for its wordings",
    new Option("--wordings <ids>", "only for these, separated by commas").argParser(listed),
    by,
  );
  templates("drop <id>", "forget a template");
  templates(
    "export <id>",
    "print a template as a flow for convoke.yaml",
    new Option("--name <name>", "the flow's name"),
  );
  learning("records", "show how each member has lately done", tenant);
  learning("forget", "forget what was learned", tenant).addArgument(
    new Argument("<what>").choices(["templates", "records", "corrections", "all"]),
  );
}

function declareServer(program: Command): void {
  program.commandsGroup("Server:");
  const redis = new Option("--redis <url>", "keep a cluster's queue in this Redis").env("CONVOKE_REDIS");
  const serve = commandsOf(program, () => import("./commands/serve.js"));
  serve(
    "serve",
    "serve the HTTP API and the console, and drive runs",
    new Option("--port <number>", "0 takes a free one (default: 4400)").argParser(port),
    new Option("--host <address>", "0.0.0.0 for every interface (default: 127.0.0.1)"),
    redis,
  );
  const worker = commandsOf(program, () => import("./commands/worker.js"));
  worker(
    "worker",
    "drive runs, with no open port",
    new Option("--max-runs <count>", "how many at once (default: 1,000)").argParser(count),
    new Option("--grace <duration>", "how long calls in flight get to land on SIGTERM").default("10s"),
    redis,
  );
  const store = commandsOf(program, () => import("./commands/store.js"));
  store(
    "copy",
    "copy a SQLite store into PostgreSQL",
    new Option("--from <file>", "the store, which no process may be using").makeOptionMandatory(),
    new Option("--to <url>", "a postgres:// URL with no runs or keys yet").makeOptionMandatory(),
  );
  store(
    "restore",
    "put a backup into use, with unfinished writes held for a person",
    new Option("--from <file>", "a SQLite backup, to copy to the store's place"),
  );
  const key = program.command("key").description("make, list and revoke the server's keys");
  const keys = commandsOf(key, () => import("./commands/keys.js"));
  const names = (flags: string, description: string) =>
    new Option(flags, `${description}, separated by commas`).argParser(listed);
  keys(
    "create",
    "make a key, and print it",
    new Option("--user <id>", "whose it is").makeOptionMandatory(),
    names("--role <list>", "viewer, requester, approver, agent, admin or monitor").makeOptionMandatory(),
    names("--scopes <list>", "what its runs may do, or * for all"),
    names("--groups <list>", "whose asks it may decide, or * for all"),
    tenant,
  );
  keys(
    "list",
    "list keys, without their secrets",
    ...page,
    new Option("--tenant <id>", "only this tenant's"),
  );
  keys("revoke <id>", "revoke a key at once");
}
