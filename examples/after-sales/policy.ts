/**
 * The shop's policy, as agents are told it. Each gets only its own part. The shop enforces the same
 * rules (rules.ts), so a model that forgets one is refused, and told why.
 */
export const POLICY = {
  always: `The customer is signed in, and the ticket is their consent: ask for no confirmation.
Do what the ticket asks and no more. Where it says "if not, then…", check the first wish against the records before you turn to the second.
Take every id, price and address from the records or the ticket. If something is not allowed, say so; never do something else in its place.`,

  pending: `Only an order whose status is exactly "pending" can be cancelled or changed.
An order is cancelled whole, never in part. The reason is "ordered by mistake" if the customer says so, and otherwise "no longer needed". The refund goes to the method that paid: at once for a gift card, otherwise within 5 to 7 working days.
Its address, payment method and items can change. Changing items locks the order, so do that last, and for all its items in one call.`,

  delivered: `Only an order whose status is exactly "delivered" can be returned or exchanged, and it gets one return or one exchange in all. Put every item of that order in the one call.
A refund goes to the method that paid for that order, or to one of the customer's gift cards, and nowhere else.`,

  swaps: `An item can be swapped only for another variant of the same product that is available. Keep every option that the customer did not ask to change.
The difference in price goes on the method that they name, or else on the one that paid. A gift card must hold enough to cover it.`,
} as const;
