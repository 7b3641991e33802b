/** The tools that an MCP client is offered: one for each runnable, and three to follow a run with. */

import type { Tool } from "@modelcontextprotocol/server";
import { z } from "zod";
import { around, type JsonSchema, toJson } from "../../core/json.js";
import type { NodeSpec } from "../../core/spec.js";
import type { Run } from "../../runtime/app/run.js";
import { jsonSchemaOf } from "../../schemas/schema.js";
import { readable, steerable } from "../auth/access.js";
import { runView } from "../background/outcomes.js";
import { Refusal } from "../http/errors.js";
import { type Call, checked } from "../http/route.js";
import { Label } from "../schemas.js";
import { newThread, startFor } from "../start.js";
import { answer, converses, offered, questionsFor } from "./jobs.js";

export interface McpTool {
  readonly listing: Tool;
  /** Gives the run whose standing is the tool's result. */
  act(call: Call, given: Record<string, unknown>): Promise<Run>;
}

export const GET_RUN = "convoke_get_run";
export const ANSWER = "convoke_answer";

const OfRun = z.object({ run: Label.describe("The run's id.") });
const Answer = OfRun.extend({ ask: Label.describe("The question's id."), answer: z.string().min(1) });

const FOLLOWING: readonly McpTool[] = [
  own(
    GET_RUN,
    "Says how a run stands, and gives its answer once it has one. It waits a while for a run that is still going.",
    { readOnlyHint: true },
    OfRun,
    async (call, { run }) => (await readable(call, run)).run,
  ),
  own(
    ANSWER,
    "Passes on the user's answer to a question that a run has put to them, or their yes or no to a confirmation. It cannot give an approval.",
    { readOnlyHint: false },
    Answer,
    async (call, given) => {
      const { run } = await readable(call, given.run);
      const question = questionsFor(call.caller, await runView(call, run)).find(({ id }) => id === given.ask);
      if (!question) {
        const rule = "Approvals and other decisions are made in Convoke's inbox.";
        throw new Refusal("forbidden", `"${given.ask}" is not an open question to you. ${rule}`);
      }
      if (await answer(call, question, given.answer)) return run;
      throw new Refusal("bad-input", 'A confirmation takes the "answer" "yes" or "no".');
    },
  ),
  own(
    "convoke_cancel_run",
    "Cancels a run. What it has already done is not undone.",
    { readOnlyHint: false, idempotentHint: true },
    OfRun,
    async (call, given) => {
      const { run } = await steerable(call, given.run);
      await run.cancel({ by: call.caller.user });
      return run;
    },
  ),
];

export function toolsFor(call: Call): McpTool[] {
  const isFree = ({ name }: NodeSpec): boolean => FOLLOWING.every(({ listing }) => listing.name !== name);
  return [
    ...offered(call)
      .filter(isFree)
      .map((spec) => starter(spec, converses(call, spec))),
    ...FOLLOWING,
  ];
}

const ANY_REQUEST: JsonSchema = { description: "What you want done, in plain words or as any JSON." };

const THREAD: JsonSchema = {
  type: "string",
  description:
    "The thread of an earlier result, to go on with that conversation. Without it, a new one begins.",
};

/** A tool's arguments are always an object, so any other input goes under `request`. */
function starter({ name, description, input, writes }: NodeSpec, hasThread: boolean): McpTool {
  const more = hasThread && { thread: THREAD };
  const isBare = input?.type === "object";
  const schema = isBare
    ? input
    : around(input ?? ANY_REQUEST, (request) => ({
        properties: { request, ...more },
        required: ["request"],
      }));
  return {
    listing: {
      name,
      description,
      inputSchema: { ...schema, type: "object" },
      annotations: { readOnlyHint: !writes },
    },
    async act(call, given) {
      if (!hasThread) {
        const { request } = isBare ? { request: given } : checked("The input", Wrapped, given);
        return startFor(call, { name, input: toJson(request, "The input") });
      }
      const { request, thread = await newThread(call) } = checked("The input", InThread, given);
      // The user sees only what the model passes on. So an ask is answered by its id, and never by a message.
      return startFor(call, { name, input: toJson(request, "The input"), thread, seen: 0 });
    },
  };
}

const Wrapped = z.strictObject({ request: z.unknown().optional() });
const InThread = Wrapped.extend({ thread: Label.optional() });

function own<Given>(
  name: string,
  description: string,
  annotations: Tool["annotations"],
  schema: z.ZodType<Given>,
  act: (call: Call, given: Given) => Promise<Run>,
): McpTool {
  const inputSchema = { ...jsonSchemaOf(schema, "input", name), type: "object" } as const;
  return {
    listing: { name, description, inputSchema, annotations },
    act: (call, given) => act(call, checked("The input", schema, given)),
  };
}
