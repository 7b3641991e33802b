import { type Attachment, handleOf } from "../../core/attachments.js";
import { ConvokeError, suggest } from "../../core/errors.js";
import { isList, isObject, type Json } from "../../core/json.js";
import type { NodeSpec } from "../../core/spec.js";
import type { RunState } from "../../core/state.js";
import { MAX_ATTACHED_BYTES, tooLargeTogether } from "../../files/limits.js";
import type { FileInput } from "../../files/read.js";
import { failWith } from "../../tools/failures.js";

const MOST_FILES = 100;

/** An input as its sender gives it: attaching fills in its `files`. */
export type Unattached<Input> =
  Input | (Input extends { readonly files: unknown } ? Omit<Input, "files"> : never);

/** One at a time, so that only one is ever unpacked in memory. */
export async function readAttachments(files: readonly FileInput[] = []): Promise<Attachment[]> {
  if (files.length > MOST_FILES)
    throw new ConvokeError("too-large", `${files.length} files are attached. The limit is ${MOST_FILES}.`);
  if (files.reduce((sum, { data }) => sum + data.length, 0) > MAX_ATTACHED_BYTES) throw tooLargeTogether();
  const read: Attachment[] = [];
  let length = 0;
  for (const file of files) {
    const attachment = await (await import("../../files/read.js")).readAttachment(file);
    if (read.some(({ name }) => name === attachment.name)) {
      throw new ConvokeError("bad-input", `Two attached files are named "${attachment.name}". Rename one.`);
    }
    length += attachment.text?.length ?? 0;
    if (length > MAX_ATTACHED_BYTES) throw tooLargeTogether();
    read.push(attachment);
  }
  return read;
}

/** Text gets the handles at its end, and an object gets them as its `files`. */
export function withHandles(
  { name, input: schema }: NodeSpec,
  input: Json,
  files: readonly Attachment[],
): Json {
  if (files.length === 0) return input;
  const handles = files.map((file) => handleOf(file.name));
  if (typeof input === "string" || (input === null && schema?.type === "string"))
    return `${input ?? ""}\n\nAttached: ${handles.join(" ")}`.trim();
  const fields = schema?.properties;
  if ((input === null || isObject(input)) && (!isObject(fields) || "files" in fields))
    return { ...input, files: [...(isList(input?.files) ? input.files : []), ...handles] };
  throw new ConvokeError(
    "bad-input",
    `"${name}" takes no files. Give its input a field "files", a list of strings.`,
  );
}

/** For user code. It takes a handle or a name. */
export function fileOf(
  { files }: Pick<RunState, "files">,
  handle: string,
): { name: string; text: string; title?: string } {
  const file = files.get(handle) ?? [...files.values()].find(({ name }) => handleOf(name) === handle);
  if (!file)
    failWith(
      "not-found",
      `No file "${handle}" is attached.${suggest(String(handle), [...files.keys()].map(handleOf))}`,
    );
  return file.text === undefined
    ? failWith("unread", `${file.name} could not be read. ${file.unread}`)
    : { ...file };
}
