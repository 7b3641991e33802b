import { z } from "@hono/zod-openapi";
import { LEARNED, type Learning } from "../../learning/runtime/learning.js";
import type * as api from "../api.js";
import { type Call, type Route, route } from "../http/route.js";
import { Label, PageQuery } from "../schemas.js";

const Template = z
  .object({
    id: z.string(),
    team: z.string(),
    plan: z.unknown(),
    input: z
      .unknown()
      .optional()
      .describe("On a retired template: the schema of the input that its plan reads."),
    writes: z.boolean(),
    status: z.enum(["proposed", "in-use", "retired"]),
    wordings: z.array(
      z.object({ id: z.string(), text: z.string(), planned: z.number(), acceptedBy: z.string().optional() }),
    ),
    reused: z.number(),
    saved: z.number(),
    wouldSave: z.number(),
  })
  .openapi("Template");

const MemberRecord = z
  .object({
    for: z.string(),
    member: z.string(),
    isChain: z.boolean(),
    good: z.number(),
    bad: z.number(),
    chance: z.number(),
    weak: z.boolean(),
    weakFor: z.array(z.string()).optional().describe("The requesters in whose own runs alone it is weak."),
  })
  .openapi("MemberRecord");

const Named = z.object({ id: z.string() });

export const learningRoutes: readonly Route[] = [
  route.get("/v1/templates", {
    name: "listTemplates",
    summary: "List the tenant's cached plans, first those that would save most if accepted.",
    roles: ["viewer"],
    query: z.strictObject({ limit: PageQuery.shape.limit }),
    reply: z.object({ templates: z.array(Template), total: z.number() }),
    async handle(call): Promise<api.TemplateList> {
      const all = await learningOf(call).templates();
      return { templates: all.slice(0, call.query.limit), total: all.length };
    },
  }),
  route.get("/v1/templates/{id}/flow", {
    name: "exportTemplate",
    summary: "Give a template as a flow for convoke.yaml.",
    roles: ["viewer"],
    reply: z.object({
      description: z.string(),
      input: z.unknown(),
      steps: z.array(z.unknown()),
      returns: z.unknown(),
    }),
    handle: (call) => learningOf(call).export(call.id),
  }),
  route.post("/v1/templates/{id}/accept", {
    name: "acceptTemplate",
    summary: "Let a template be reused for its wordings.",
    roles: ["admin"],
    body: z.strictObject({
      wordings: z.array(Label).min(1).max(10_000).optional().describe("By default, all that it has now."),
    }),
    reply: Named,
    async handle(call) {
      await learningOf(call).accept(call.id, { by: call.caller.user, wordings: call.body.wordings });
      return { id: call.id };
    },
  }),
  route.post("/v1/templates/{id}/drop", {
    name: "dropTemplate",
    summary: "Forget a template. The lead plans its requests again.",
    roles: ["admin"],
    reply: Named,
    async handle(call) {
      await learningOf(call).drop(call.id);
      return { id: call.id };
    },
  }),
  route.get("/v1/records", {
    name: "listRecords",
    summary: "List how each member, and each chain of two, has lately done.",
    roles: ["viewer"],
    reply: z.object({ records: z.array(MemberRecord) }),
    handle: async (call): Promise<api.RecordList> => ({ records: await learningOf(call).records() }),
  }),
  route.post("/v1/learning/reset", {
    name: "resetLearning",
    summary: "Forget one kind of lesson, or all of them.",
    roles: ["admin"],
    body: z.strictObject({ what: z.enum([...LEARNED, "all"]) }),
    reply: z.object({ forgot: z.string() }),
    async handle(call) {
      const { what } = call.body;
      await learningOf(call).reset(what === "all" ? undefined : what);
      return { forgot: what };
    },
  }),
];

function learningOf({ hub, caller }: Call): Learning {
  return hub.app.learning({ tenant: caller.tenant });
}
