import { register } from "tsx/esm/api";

export async function invoicesRow(tiny) {
  // The example is TypeScript. Without a tsconfig, its "convoke" is dist/, as in the other rows.
  register({ tsconfig: false });
  const { invoicesTable } = await import("./measure.mjs");
  console.log(await invoicesTable(tiny ? [5] : [20, 200, 2000]));
  console.log("\nMade-up invoices and a scripted model. Every reminder and each total were checked.\n");
}
