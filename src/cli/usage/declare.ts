import type { Command, Option } from "commander";
import { EXIT } from "../exit.js";

/** Takes a command's options and then its arguments, and gives the exit code, or nothing for success. */
type Handler = (flags: never, ...args: never[]) => Promise<number> | Promise<void>;

/** Gives a function that adds a command. Its code is loaded only when it is called, which keeps `--help` fast. */
export function commandsOf(parent: Command) {
  return (
    usage: string,
    description: string,
    load: () => Promise<Handler>,
    ...options: Option[]
  ): Command => {
    const declared = parent.command(usage).description(description);
    for (const option of options) declared.addOption(option);
    return declared.action(async () => {
      const args = [declared.optsWithGlobals(), ...declared.processedArgs];
      process.exitCode = (await Reflect.apply(await load(), undefined, args)) ?? EXIT.done;
    });
  };
}
