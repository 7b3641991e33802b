import { z } from "zod";

export const Versions = z.object({ before: z.string().min(1), after: z.string().min(1) });

export const Differences = z.object({
  changes: z.array(
    z.object({
      clause: z.string(),
      before: z.string().describe("an exact quotation, or empty if the clause is new"),
      after: z.string().describe("an exact quotation, or empty if the clause was removed"),
    }),
  ),
});

export const Risk = z.object({ why: z.string(), risk: z.enum(["low", "medium", "high"]) });

type Context = { readonly input: z.infer<typeof Versions> };

/** Code can tell whether a quotation is real, so no model is asked that. */
export function quotesAreExact({ changes }: z.infer<typeof Differences>, { input }: Context): string[] {
  return changes.flatMap((change) =>
    (["before", "after"] as const)
      .filter((side) => !input[side].includes(change[side]))
      .map((side) => `"${change[side]}" is not in the version "${side}". Quote it exactly.`),
  );
}
