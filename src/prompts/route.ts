import { isList, isObject, type Json } from "../core/json.js";
import { picksOf, type StageResult } from "../core/kinds/router/picks.js";
import { type Checked, textOfParts } from "../core/model.js";
import { type ModelTask, nodeOf, type RouterTask } from "../core/state.js";
import { readJson } from "../models/read-json.js";
import { repaired } from "../planning/repair.js";
import { partsOfBrief } from "./brief.js";
import type { PromptBuilder } from "./builder.js";
import {
  bullets,
  type Conversation,
  correctionsBefore,
  DATA_RULE,
  faulty,
  paragraphs,
  roomAfter,
} from "./conversation.js";
import { writeBrief } from "./parts.js";
import { openingOf } from "./thread.js";

/** From a longer list than this, a small model first chooses a category. */
export const SHORT_LIST = 8;

const CHOOSE =
  'Choose who should take the request. Reply with JSON only: {"reason": a few words, "choices": [names]}. Give one name if it is clear, several if they fit equally, and none if nobody fits.';

export function routerChooses(router: RouterTask, call: ModelTask, builder: PromptBuilder): Conversation {
  const { shortlist = [], narrowed } = picksOf(router, call.index).at(-1) ?? {};
  const members = shortlist.map((name) => nodeOf(router.run.spec, name));
  const categories = new Map<string, string[]>();
  for (const { name, tags } of members) {
    const category = tags?.find((tag) => !router.spec.admits?.includes(tag)) ?? "other";
    categories.set(category, [...(categories.get(category) ?? []), name]);
  }
  const byCategory = !narrowed && members.length > SHORT_LIST && categories.size > 1;
  const options = byCategory ? categories : new Map(shortlist.map((name) => [name, [name]]));
  const lines = byCategory
    ? Array.from(categories, ([category, names]) => `${category}: ${names.slice(0, SHORT_LIST).join(", ")}`)
    : members.map(
        (one) =>
          `${one.name}: ${one.description}${"declines" in one && one.declines ? ` Declines: ${one.declines}` : ""}`,
      );
  const system = paragraphs(
    call.settings.instructions,
    CHOOSE,
    DATA_RULE,
    bullets(byCategory ? "Categories:" : "Candidates:", lines),
  );
  const room = roomAfter(builder, builder.note("instructions", [], system));
  // A router chooses by the request's words, and needs no file's contents for that.
  const parts = partsOfBrief(router).filter(({ kind }) => kind !== "file");
  const names = [...options.keys()];
  const schema = {
    type: "object",
    properties: {
      reason: { type: "string", maxLength: 200 },
      choices: { type: "array", items: { enum: names }, maxItems: 3 },
    },
    required: ["reason", "choices"],
  };
  const check = (value: Json): Checked =>
    isObject(value) && isList(value.choices) && value.choices.every((one) => options.has(String(one)))
      ? { ok: true, value }
      : { ok: false, faults: [`"choices" must be a list of names from: ${names.join(", ")}.`] };
  return {
    system,
    messages: [
      ...openingOf(builder, router, room, (left) => writeBrief(builder, parts, left)).messages,
      ...correctionsBefore(call, builder),
    ],
    tools: [],
    schema,
    streams: false,
    async read(reply) {
      const found = await readJson(textOfParts(reply.parts), reply.finish, (value) =>
        check(repaired(value, schema)),
      );
      if (!found.ok) return faulty(...found.faults);
      const { choices, reason = "" } = isObject(found.value) ? found.value : {};
      const chosen = [
        ...new Set((isList(choices) ? choices : []).flatMap((one) => options.get(String(one)) ?? [])),
      ];
      const pick: StageResult = {
        stage: "model",
        shortlist: chosen,
        scores: Object.fromEntries(chosen.map((name) => [name, 1 / chosen.length])),
        reason: String(reason),
        ...(chosen.length === 1 ? { choice: chosen[0] } : byCategory && { narrowed: true }),
      };
      return { reading: { kind: "pick", pick }, value: pick };
    },
  };
}
