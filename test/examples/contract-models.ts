import { scriptedModel } from "convoke/testing";

const change = (after) => ({ changes: [{ clause: "2. Payment", before: "within 30 days", after }] });

/** Scripted. Each answers from its prompt alone, so a call that is made again gets the same reply. */
export function contractModels() {
  const reply = ({ system, prompt }) => {
    if (system.startsWith("List every"))
      return { json: change(prompt.includes("Quote it exactly") ? "within 14 days" : "in a fortnight") };
    if (system.startsWith("Pass the list")) return { json: { reasons: [], pass: true } };
    const negotiating = prompt.includes("does not agree yet");
    const risk = system.includes("counsel")
      ? "high"
      : system.includes("controller")
        ? "low"
        : negotiating
          ? "high"
          : "medium";
    return { json: { why: "Scripted.", risk } };
  };
  return { drafter: scriptedModel(reply), second: scriptedModel(reply) };
}
