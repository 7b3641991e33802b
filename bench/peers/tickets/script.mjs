import { isLookUp } from "../../../checks/retail.ts";
import { openDesk, records } from "./desk.mjs";
import { distinct, idsIn } from "./values.mjs";

/** Calls of one stage need nothing from each other, so they share a turn. */
const STAGE = { get_account: 0, list_all_product_types: 0, get_product_details: 1 };
const WRITES = 2;

const productOf = new Map(
  Object.values(records.products).flatMap(({ product_id, variants }) =>
    Object.keys(variants).map((item) => [item, product_id]),
  ),
);

/**
 * What a faultless model does with a ticket, whatever system it runs in: read the account, read the
 * products that the ticket's actions read or swap, make its writes. Each step is given to the member that
 * holds its tool, and is run once here to learn what it returns.
 */
export async function scriptOf(ticket, members) {
  const desk = openDesk(ticket);
  try {
    const account = await desk.call("get_account", {});
    const steps = [];
    for (const step of stepsOf(ticket, members, new Set(idsIn(JSON.stringify(account))))) {
      const result = step.name === "get_account" ? account : await desk.call(step.name, step.input);
      const stage = STAGE[step.name] ?? WRITES;
      const ids = idsIn(JSON.stringify(result.variants ? inStock(result) : result));
      const write = { receipt: receiptOf(result), isQuoted: !result.transferred };
      steps.push({ ...step, stage, ...(stage === WRITES ? write : { ids }) });
    }
    return { ticket, steps, members: [...new Set(steps.map(({ member }) => member))] };
  } finally {
    await desk.close();
  }
}

function stepsOf({ actions }, members, owned) {
  const holders = (name) => members.filter(({ tools }) => tools.some((tool) => tool.name === name));
  const asker = holders("list_all_product_types")[0].name;
  const changes = actions.filter(({ name }) => !isLookUp(name));
  const first = changes.map(({ name }) => holders(name)).find((all) => all.length === 1)?.[0].name ?? asker;
  const writes = changes.map(({ name, arguments: input }) => ({
    name,
    input,
    member: holders(name).length === 1 ? holders(name)[0].name : first,
  }));

  const swapped = writes.flatMap(({ input, member }) =>
    (input.new_item_ids ?? []).map((item) => ({ id: productOf.get(item), member })),
  );
  const browsed = actions
    .map((action) => action.arguments.product_id)
    .filter((id) => id in records.products && !swapped.some((one) => one.id === id))
    .map((id) => ({ id, member: owned.has(id) ? first : asker }));
  const products = [...swapped, ...browsed].map(({ id, member }) => ({
    name: "get_product_details",
    input: { product_id: id },
    member,
  }));
  const catalog = browsed.some(({ id }) => !owned.has(id))
    ? [{ name: "list_all_product_types", input: {}, member: asker }]
    : [];

  const work = [...writes, ...catalog, ...products];
  const accounts = [first, ...work.map(({ member }) => member)].map((member) => ({
    name: "get_account",
    input: {},
    member,
  }));
  return distinct([...accounts, ...work], (step) => step);
}

/** No ticket needs a variant that cannot be had. */
const inStock = ({ variants }) => Object.values(variants).filter(({ available }) => available);

/** Words that the result of a write holds, and that the reply repeats. */
function receiptOf(result) {
  return result.error?.message ?? result.summary ?? Object.keys(result).join(" ");
}
