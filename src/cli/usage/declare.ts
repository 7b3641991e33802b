import type { Command, Option } from "commander";
import { EXIT } from "../exit.js";

/** Takes a command's options and then its arguments, and gives the exit code, or nothing for success. */
type Handler = (flags: never, ...args: never[]) => Promise<number> | Promise<void>;

/** Adds a command. Its code is loaded only when it is called, which keeps `--help` fast. */
export type Declare = (
  usage: string,
  description: string,
  load: () => Promise<Handler>,
  ...options: Option[]
) => Command;

export type CommandsOf = (parent: Command) => Declare;

export function declarer(onExit: (code: number) => void): CommandsOf {
  return (parent) =>
    (usage, description, load, ...options) => {
      const declared = parent.command(usage).description(description);
      for (const option of options) declared.addOption(option);
      declared.action(async () => {
        const args = [declared.optsWithGlobals(), ...declared.processedArgs];
        onExit((await Reflect.apply(await load(), undefined, args)) ?? EXIT.done);
      });
      return declared;
    };
}
