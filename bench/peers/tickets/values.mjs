/** An order's, an item's or a product's, a user's or a payment method's. */
const ID = /\bW\d{7}\b|\b\d{10}\b|\b[a-z]+(?:_[a-z]+)*_\d{4,7}\b/g;

export const idsIn = (text) => text.replaceAll("\\n", " ").match(ID) ?? [];

export function distinct(list, keyOf) {
  return [...new Map(list.map((one) => [JSON.stringify(keyOf(one)), one])).values()];
}
