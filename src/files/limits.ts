import { ConvokeError } from "../core/errors.js";

const MB = 1024 * 1024;

export const MAX_FILE_BYTES = 50 * MB;
/** All the files of one run, which are held in memory together and stored in one commit. */
export const MAX_ATTACHED_BYTES = 100 * MB;
/** What reading one file may take. A small one can describe a billion cells, or pages without end. */
export const MAX_READING = { bytes: 768 * MB, ms: 60_000 };

export function tooLarge(what: string): ConvokeError {
  return new ConvokeError("too-large", `${what} is over the limit of 50 MB for an attached file.`);
}

export function tooLargeTogether(): ConvokeError {
  return new ConvokeError("too-large", "The attached files are over the limit of 100 MB for one run.");
}
