import { z } from "zod";

/** Dollars. Sums are made in whole cents: see `cents` in rules.ts. */
const Money = z.number();
const Options = z.record(z.string(), z.string());

export const Address = z.object({
  address1: z.string().min(1).describe("Number and street"),
  address2: z.string().describe("Suite or flat"),
  city: z.string().min(1),
  state: z.string(),
  country: z.string().min(1),
  zip: z.string().min(1),
});

const PaymentMethod = z.object({
  id: z.string(),
  source: z.string(),
  /** Only a gift card has one. */
  balance: Money.optional(),
  brand: z.string().optional(),
  last_four: z.string().optional(),
});

export const User = z.object({
  user_id: z.string(),
  name: z.object({ first_name: z.string(), last_name: z.string() }),
  email: z.string(),
  address: Address,
  payment_methods: z.record(z.string(), PaymentMethod),
  orders: z.array(z.string()),
});

const Variant = z.object({
  item_id: z.string(),
  options: Options,
  available: z.boolean(),
  price: Money,
});

export const Product = z.object({
  product_id: z.string(),
  name: z.string(),
  variants: z.record(z.string(), Variant),
});

const Item = z.object({
  name: z.string(),
  product_id: z.string(),
  item_id: z.string(),
  price: Money,
  options: Options,
});

export const CancelReason = z.enum(["no longer needed", "ordered by mistake"]);

export const Order = z.object({
  order_id: z.string(),
  user_id: z.string(),
  status: z.enum([
    "pending",
    "pending (item modified)",
    "processed",
    "delivered",
    "cancelled",
    "return requested",
    "exchange requested",
  ]),
  address: Address,
  items: z.array(Item),
  fulfillments: z.array(z.object({ tracking_id: z.array(z.string()), item_ids: z.array(z.string()) })),
  payment_history: z.array(
    z.object({
      transaction_type: z.enum(["payment", "refund"]),
      amount: Money,
      payment_method_id: z.string(),
    }),
  ),
  cancel_reason: CancelReason.optional(),
  return_items: z.array(z.string()).optional(),
  return_payment_method_id: z.string().optional(),
  exchange_items: z.array(z.string()).optional(),
  exchange_new_items: z.array(z.string()).optional(),
  exchange_payment_method_id: z.string().optional(),
  exchange_price_difference: Money.optional(),
});

export const Account = User.extend({ orders: z.array(Order) });

/** One of a customer's items, and its order. */
export const NamedItem = Order.pick({ order_id: true, status: true }).extend({
  item: Item,
  paid_by: z.array(z.string()),
});

/** An item, and the variants that it could be swapped for. */
export const Swappable = z.object({ item: Item, variants: z.array(Variant) });

export const Parcel = z.object({
  tracking_id: z.string(),
  carrier: z.string(),
  /** Absent while it is on its way. */
  delivered_on: z.string().optional(),
});

/** A whole shop, as a data file holds it. */
export const Records = z.object({
  users: z.record(z.string(), User),
  orders: z.record(z.string(), Order),
  products: z.record(z.string(), Product),
  parcels: z.record(z.string(), Parcel).default({}),
});

export type Account = z.infer<typeof Account>;
export type Address = z.infer<typeof Address>;
export type CancelReason = z.infer<typeof CancelReason>;
export type Item = z.infer<typeof Item>;
export type NamedItem = z.infer<typeof NamedItem>;
export type Order = z.infer<typeof Order>;
export type Parcel = z.infer<typeof Parcel>;
export type Product = z.infer<typeof Product>;
export type Records = z.infer<typeof Records>;
export type Swappable = z.infer<typeof Swappable>;
export type User = z.infer<typeof User>;
