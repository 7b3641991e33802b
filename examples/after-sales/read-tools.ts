import { refuse, tool } from "convoke";
import { z } from "zod";
import { accountOf, bind, ForCustomer, ForOrder, ownOrder, READ } from "./customer.js";
import { Account, Order, Parcel, Product, User } from "./records.js";
import { cents } from "./rules.js";
import type { Shop } from "./shop.js";
import { accountView, IDS, ordersView, orderView, productView } from "./views.js";

const read = { effect: "read", scopes: [READ] } as const;

const AMOUNT = String.raw`\d{1,9}(\.\d{1,2})?`;
const SUM = new RegExp(`^ *${AMOUNT}( *[+-] *${AMOUNT})* *$`);

export function readTools(shop: Shop) {
  const userOf = async (id: string): Promise<User> =>
    (await shop.user(id)) ?? refuse("user-not-found", `There is no user ${id}.`);

  /** The customer has signed in already, so details can only confirm that id, never find another. */
  async function confirm(id: string, claimed: string[], known: (user: User) => string[]) {
    const fold = (details: string[]): string => details.join("\n").toLowerCase();
    if (fold(known(await userOf(id))) === fold(claimed)) return { user_id: id };
    return refuse("user-not-found", "These are not the details of the customer who is signed in.");
  }

  return {
    find_user_id_by_email: tool({
      ...read,
      name: "find_user_id_by_email",
      description: "The customer's id, if this is their email address.",
      input: ForCustomer.extend({ email: z.string() }),
      output: User.pick({ user_id: true }),
      bind,
      run: ({ customer, email }) => confirm(customer, [email], (user) => [user.email]),
    }),

    find_user_id_by_name_zip: tool({
      ...read,
      name: "find_user_id_by_name_zip",
      description: "The customer's id, if this is their name and postal code.",
      input: ForCustomer.extend({ first_name: z.string(), last_name: z.string(), zip: z.string() }),
      output: User.pick({ user_id: true }),
      bind,
      run: ({ customer, first_name, last_name, zip }) =>
        confirm(customer, [first_name, last_name, zip], ({ name, address }) => [
          name.first_name,
          name.last_name,
          address.zip,
        ]),
    }),

    get_user_details: tool({
      ...read,
      name: "get_user_details",
      description: "The customer's profile, payment methods and order ids.",
      input: ForCustomer.extend({ user_id: z.string().optional() }),
      output: User,
      bind,
      run: ({ customer, user_id = customer }) =>
        user_id === customer ? userOf(customer) : refuse("not-your-account", "That is another account."),
      summary: ({ user_id }) => user_id,
    }),

    get_order_details: tool({
      ...read,
      name: "get_order_details",
      description: "One of the customer's orders: its status, items, parcels and payments.",
      input: ForOrder,
      output: Order.omit({ user_id: true }),
      bind,
      run: (input) => ownOrder(shop, input),
      view: (order) => orderView(order),
      summary: ({ order_id, status }) => `${order_id} is ${status}`,
    }),

    get_account: tool({
      ...read,
      name: "get_account",
      description: "The customer's profile, with every order in full.",
      input: ForCustomer,
      output: Account,
      bind,
      run: ({ customer }) => accountOf(shop, customer),
      view: accountView,
      summary: ({ orders }) => orders.map(({ order_id, status }) => `${order_id} is ${status}`).join(", "),
    }),

    list_orders: tool({
      ...read,
      name: "list_orders",
      description: "The status of each of the customer's orders, and what is in it.",
      input: ForCustomer,
      output: z.array(Order),
      bind,
      run: async ({ customer }) => (await accountOf(shop, customer)).orders,
      view: ordersView,
    }),

    get_product_details: tool({
      ...read,
      name: "get_product_details",
      description: "A product's variants, each with its item id, options, price and availability.",
      input: z.object({ product_id: z.string().describe("Not an item id") }),
      output: Product,
      identifiers: { product_id: IDS.product },
      view: productView,
      run: async ({ product_id }) =>
        (await shop.product(product_id)) ?? refuse("product-not-found", `There is no product ${product_id}.`),
    }),

    list_all_product_types: tool({
      ...read,
      name: "list_all_product_types",
      description: "The name of every product, by product id.",
      input: z.object({}),
      output: z.record(z.string(), z.string()),
      run: () => shop.catalog(),
      view: (names) =>
        Object.entries(names)
          .map(([id, name]) => `${name} product ${id}`)
          .join("\n"),
    }),

    track_parcel: tool({
      ...read,
      name: "track_parcel",
      description: "What the carrier knows of an order's parcels.",
      input: ForOrder,
      output: z.object({ parcels: z.array(Parcel) }),
      identifiers: { order_id: IDS.order },
      bind,
      async run(input) {
        const ids = (await ownOrder(shop, input)).fulfillments.flatMap(({ tracking_id }) => tracking_id);
        const track = async (id: string): Promise<Parcel> =>
          (await shop.parcel(id)) ?? refuse("parcel-not-found", `The carrier has no record of parcel ${id}.`);
        return { parcels: await Promise.all(ids.map(track)) };
      },
      summary: ({ parcels }) =>
        parcels
          .map(({ carrier, delivered_on }) => `${carrier}, ${delivered_on ?? "on its way"}`)
          .join("; ") || "Nothing has been sent",
    }),

    calculate: tool({
      effect: "read",
      name: "calculate",
      description: 'Adds and subtracts amounts of money exactly, as in "19.99 + 5 - 0.5".',
      input: z.object({ expression: z.string() }),
      output: z.number(),
      run({ expression }) {
        if (!SUM.test(expression)) refuse("bad-expression", "Give only amounts, with + or - between them.");
        const terms = expression.replaceAll(" ", "").split(/(?=[+-])/);
        return terms.reduce((sum, term) => sum + cents(Number(term)), 0) / 100;
      },
    }),
  };
}
