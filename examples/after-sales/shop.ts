import { z } from "zod";
import type { Address, CancelReason, Order, Parcel, Product, User } from "./records.js";

type Awaitable<T> = T | Promise<T>;

/**
 * All that the desk needs of a shop. Arguments and results are plain JSON, so it can be in another
 * process. The shop decides what its policy allows; the desk decides who may ask.
 */
export interface Shop {
  user(id: string): Awaitable<User | undefined>;
  order(id: string): Awaitable<Order | undefined>;
  product(id: string): Awaitable<Product | undefined>;
  parcel(trackingId: string): Awaitable<Parcel | undefined>;
  /** The name of each product, by its id. */
  catalog(): Awaitable<Record<string, string>>;
  /** What `apply` would say. It changes nothing. */
  quote(change: Change): Awaitable<Ruling>;
  /** Makes the whole change, or none of it. */
  apply(change: Change): Awaitable<Ruling>;
  /** Opens one case for the staff, however often it is called with the same key. */
  handOver(request: { key: string; user_id: string; summary: string }): Awaitable<void>;
}

export interface Swap {
  readonly item_ids: readonly string[];
  readonly new_item_ids: readonly string[];
  readonly payment_method_id: string;
}

export type OrderChange = { readonly order_id: string } & (
  | { readonly kind: "cancel"; readonly reason: CancelReason }
  | { readonly kind: "return"; readonly item_ids: readonly string[]; readonly payment_method_id: string }
  | ({ readonly kind: "exchange" | "items" } & Swap)
  | { readonly kind: "payment"; readonly payment_method_id: string }
  | { readonly kind: "address"; readonly address: Address }
);

export type Change =
  OrderChange | { readonly kind: "user-address"; readonly user_id: string; readonly address: Address };

export const Receipt = z.object({
  summary: z.string(),
  refund: z.number().describe("Dollars that the customer gets back"),
  charge: z.number().describe("Dollars that the customer pays"),
});
export type Receipt = z.infer<typeof Receipt>;

export type Ruling =
  | { readonly ok: true; readonly receipt: Receipt }
  | { readonly ok: false; readonly code: string; readonly message: string };
