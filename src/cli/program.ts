import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { LANGUAGES } from "../core/words/say.js";
import { say } from "./output.js";
import { GROUPS } from "./usage.js";

const EPILOGUE = `
Results go to standard output, progress to standard error.
Exit codes: 0 done, 1 failed or blocked, 2 bad usage or config, 3 waiting, 4 cancelled.`;

export function createProgram(): Command {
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
    .addOption(
      new Option("--language <code>", "of a run's messages (default: your locale's)").choices(LANGUAGES),
    )
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: process.stdout.write.bind(process.stdout),
      outputError: (text) => say(text.trimEnd()),
    })
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText("after", EPILOGUE)
    .exitOverride();
  for (const declare of GROUPS) declare(program);
  return program.commandsGroup("Help:").helpCommand(true);
}
