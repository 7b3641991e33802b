import { Argument, type Command, Option } from "commander";
import { commandsOf } from "./declare.js";
import { amount, by, count, input, listed, tenant } from "./options.js";

export function declareLearning(program: Command): void {
  const command = commandsOf(program.commandsGroup("Evaluation and learning:"));
  const evaluation = () => import("../commands/eval.js");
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
    async () => (await import("../commands/eval-routing.js")).evalRouting,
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
  const learning = () => import("../commands/learning.js");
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
    "let a template be reused for its wordings",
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
}
