import { isProse, type JsonSchema } from "../../core/json.js";
import { type ModelReply, textOfParts } from "../../core/model.js";
import { readJson } from "../../models/read-json.js";
import { describeSchema } from "../../schemas/describe.js";
import { faulty, type OutputCheck, type Read } from "../conversation.js";

export function outputRule(output: JsonSchema | undefined): string | false {
  return !isProse(output) && `Give your answer as JSON only, of this type: ${describeSchema(output)}`;
}

export const CUT_OFF = "It was cut off at the output limit. Be briefer.";

export async function readOutput(
  reply: ModelReply,
  output: JsonSchema | undefined,
  check: OutputCheck,
): Promise<Read> {
  const text = textOfParts(reply.parts);
  const prose = isProse(output) ? text.trim() : undefined;
  if (prose !== undefined && reply.finish === "length") return faulty(CUT_OFF);
  if (prose === "") return faulty("It was empty.");
  const checked = await (prose === undefined ? readJson(text, reply.finish, check) : check(prose));
  return checked.ok
    ? { reading: { kind: "result", status: "done" }, value: checked.value }
    : faulty(...checked.faults);
}
