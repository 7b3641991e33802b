import { type Command, Option } from "commander";
import { commandsOf } from "./declare.js";

export function declareProjects(program: Command): void {
  const command = commandsOf(program.commandsGroup("Projects:"));
  command(
    "init [dir]",
    "write a small project that runs with no key",
    async () => (await import("../commands/init.js")).init,
    new Option("--yaml", "in YAML, not TypeScript"),
  );
  command(
    "check",
    "check the config; with --store, also the runs that wait in it",
    async () => (await import("../commands/check.js")).check,
    new Option("--live", "also make a few small, paid calls to each model"),
  );
}
