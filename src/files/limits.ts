import { ConvokeError } from "../core/errors.js";

export const MAX_FILE_BYTES = 50 * 1024 * 1024;

export function tooLarge(what: string): ConvokeError {
  return new ConvokeError("too-large", `${what} is over the limit of 50 MB for an attached file.`);
}
