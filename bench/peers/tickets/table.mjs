import { SYSTEMS } from "./systems.mjs";

const sum = (list, part) => list.reduce((total, one) => total + part(one), 0);
const tokensOf = ({ tokens }) => sum(Object.values(tokens), (part) => part);
const rounded = (value) => Math.round(value).toLocaleString("en-US");

function meansOf({ name, settled }) {
  const mean = (part) => sum(settled, ({ calls }) => sum(calls, part)) / settled.length;
  const ofMembers = (part) => mean(({ role, tokens }) => (role === "members" ? tokens[part] : 0));
  return {
    ...SYSTEMS[name],
    tokens: mean(tokensOf),
    sequence: sum(settled, ({ calls }) => Math.max(...calls.map(({ depth }) => depth))) / settled.length,
    direct: settled.filter(({ calls }) => calls[0].role !== "lead").length,
    handedBack: settled.filter(
      ({ calls }) => calls[0].role !== "lead" && calls.some(({ role }) => role === "lead"),
    ).length,
    parts: [
      mean((call) => (call.role === "lead" ? tokensOf(call) : 0)),
      ofMembers("instructions") + ofMembers("schemas"),
      ofMembers("messages") + ofMembers("output"),
    ],
  };
}

/** Means for a ticket. Each ratio is against the rival that is best at that figure. */
export function tableOf(cells) {
  const rows = cells.filter(({ fault }) => !fault).map(meansOf);
  const rivals = rows.filter(({ rival }) => rival);
  const ratio = (row, figure) =>
    rivals.length > 0 ? (row[figure] / Math.min(...rivals.map((one) => one[figure]))).toFixed(2) : "";
  const head = [
    "System",
    "Tokens",
    "Ratio",
    "Calls in sequence",
    "Ratio",
    "Lead",
    "Instructions and tools",
    "Messages",
    "Began with no lead",
    "Handed back",
  ];
  const lines = [
    head,
    head.map(() => "---"),
    ...rows.map((row) => [
      row.label,
      rounded(row.tokens),
      ratio(row, "tokens"),
      row.sequence.toFixed(2),
      ratio(row, "sequence"),
      ...row.parts.map(rounded),
      row.direct,
      row.handedBack,
    ]),
    ...cells.filter(({ fault }) => fault).map(({ name }) => [SYSTEMS[name].label, "failed"]),
  ];
  return lines.map((line) => `| ${line.join(" | ")} |`).join("\n");
}
