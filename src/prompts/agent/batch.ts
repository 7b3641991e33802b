import { around, isList, isObject, type Json } from "../../core/json.js";
import { itemsOf } from "../../core/kinds/agent/batches.js";
import { needsOf } from "../../core/kinds/graph/inputs.js";
import { placeOf } from "../../core/kinds/graph/place.js";
import { textOfParts, userMessage } from "../../core/model.js";
import { writtenOutput } from "../../core/spec.js";
import type { AgentTask, ModelTask } from "../../core/state.js";
import { readJson } from "../../models/read-json.js";
import { repaired } from "../../planning/repair.js";
import { describeSchema } from "../../schemas/describe.js";
import { partsOfBrief } from "../brief.js";
import type { PromptBuilder } from "../builder.js";
import { type Conversation, faulty, paragraphs, roomAfter } from "../conversation.js";
import { dateFor } from "../date.js";
import { material, writeBrief } from "../parts.js";
import { closed } from "../replies/constrained.js";
import { viewOfInput } from "../results.js";
import { instructionsOf } from "./turn.js";

/** One call for several items of an `each`. An item that gets no valid answer here is then asked on its own. */
export function batchOf(agent: AgentTask, call: ModelTask, builder: PromptBuilder): Conversation {
  const output = writtenOutput(agent.spec) ?? { type: "string" };
  const items = itemsOf(call);
  const system = paragraphs(
    instructionsOf(agent),
    `Each numbered <data> block is a separate item: do your task for it alone. Reply with JSON only: {"answers":[{"item":its number,"data":${describeSchema(output)}}]}. Leave out an item that you are unsure of, or cannot do.`,
  );
  const room = roomAfter(builder, builder.note("instructions", [], system));
  const inputs = items.map((item) => {
    const place = placeOf(item);
    const from = [item, ...(place ? needsOf(place) : [])];
    return material("input", item.id, from, viewOfInput(item, item.input ?? null));
  });
  const text = writeBrief(builder, [...partsOfBrief(agent, null), ...inputs, ...dateFor(agent)], room);
  const schema = around(output, (data) =>
    closed({ answers: { type: "array", items: closed({ item: { type: "integer" }, data }) } }),
  );
  return {
    system,
    messages: [userMessage(text)],
    tools: [],
    schema,
    streams: false,
    async read(reply, check) {
      const found = await readJson(textOfParts(reply.parts), reply.finish, (written) => {
        const value = repaired(written, schema);
        return isObject(value) && isList(value.answers)
          ? { ok: true, value: value.answers }
          : { ok: false, faults: ['It has no "answers".'] };
      });
      if (!found.ok) return faulty(...found.faults);
      const value: Record<string, Json> = {};
      // An item that was shown only in part has to be read in full, which takes turns of its own.
      for (const { id } of builder.references.size > 0 ? [] : items) {
        const [only, another] = (isList(found.value) ? found.value : []).filter(
          (one) => isObject(one) && String(one.item) === id,
        );
        const checked =
          isObject(only) && only.data !== undefined && !another ? await check(only.data) : undefined;
        if (checked?.ok) value[id] = checked.value;
      }
      return { reading: { kind: "result", status: "done" }, value };
    },
  };
}
