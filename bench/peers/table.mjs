import { SYSTEMS } from "./systems.mjs";

const shown = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** A cell is one system in one row: `{ name, samples, fault }`. With a fault, it has no figure. */
function median(figure, { samples }) {
  const values = samples.map(figure.of).sort((a, b) => a - b);
  const middle = (values.length - 1) / 2;
  return (values[Math.floor(middle)] + values[Math.ceil(middle)]) / 2;
}

/** How many times better one cell is than another. */
export function lead(figure, cell, other) {
  const ratio = median(figure, other) / median(figure, cell);
  return figure.moreIsBetter ? 1 / ratio : ratio;
}

export function bestPeer(figure, cells) {
  return cells
    .filter(({ name, fault }) => name !== "convoke" && SYSTEMS[name].synced && !fault)
    .sort((a, b) => lead(figure, b, a) - 1)[0];
}

export function tableOf(results, names, repeats) {
  const lines = results.flatMap(({ row, cells }) =>
    row.figures.map((figure) => {
      const text = (cell) => {
        if (!cell) return "";
        return cell.fault ?? shown.format(median(figure, cell)) + (cell.samples.length < repeats ? "†" : "");
      };
      const cellOf = (name) => cells.find((cell) => cell.name === name);
      const [ours, best] = [cellOf("convoke"), bestPeer(figure, cells)];
      const ratio =
        ours && !ours.fault && best
          ? `**${lead(figure, ours, best).toFixed(2)}x** ${SYSTEMS[best.name].label}`
          : "";
      return [`${figure.label} (${figure.unit})`, ratio, ...names.map((name) => text(cellOf(name)))];
    }),
  );
  const head = ["Workload", "Lead over the best synced peer", ...names.map((name) => SYSTEMS[name].label)];
  const rule = head.map((_, column) => (column < 2 ? "---" : "--:"));
  return [head, rule, ...lines].map((line) => `| ${line.join(" | ")} |`).join("\n");
}
