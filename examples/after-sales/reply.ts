import { z } from "zod";
import { Order, Parcel, User } from "./records.js";
import { Receipt } from "./shop.js";

export const Language = z.enum(["en", "zh"]);

export const Terms = z.object({
  order_id: z.string(),
  item_ids: z.array(z.string()),
  payment_method_id: z.string(),
});
export const Verdict = z.discriminatedUnion("allowed", [
  z.object({ allowed: z.literal(true), terms: Terms }),
  z.object({ allowed: z.literal(false), code: z.string() }),
]);
export type Verdict = z.infer<typeof Verdict>;

/** A return as it was really opened. An approver may have changed its terms. */
export const Opened = Terms.extend(Receipt.pick({ refund: true }).shape);

/** What a reply is written from. It can do without the last two, so their tasks may be skipped. */
export const Facts = z.object({
  language: Language,
  order_id: z.string(),
  name: User.shape.name,
  verdict: Verdict,
  opened: Opened.nullable(),
  items: Order.shape.items.optional(),
  parcels: z.array(Parcel).optional(),
});
type Facts = z.infer<typeof Facts>;

interface Wording {
  readonly space: string;
  readonly reasons: Readonly<Record<string, string>>;
  greet(name: Facts["name"]): string;
  refuse(order: string, reason?: string): string;
  accept(order: string, items: string, refund: string, method: string): string;
  sendBack(carrier: string): string;
  readonly noCarrier: string;
}

const WORDING: Record<Facts["language"], Wording> = {
  en: {
    space: " ",
    reasons: {
      "order-not-found": "your account has no such order",
      "not-delivered": "it has not been delivered, or has been cancelled, returned or exchanged already",
      "item-not-in-order": "it does not hold all of those items",
      "unknown-payment-method": "your account has no such payment method",
      "wrong-refund-method": "a refund goes to the method that paid for it, or to a gift card",
    },
    greet: ({ first_name }) => `Hello ${first_name}.`,
    refuse: (order, reason = "our policy does not allow it") =>
      `We cannot open this return for order ${order}: ${reason}.`,
    accept: (order, items, refund, method) =>
      `Your return of ${items} from order ${order} is open. We will refund $${refund} to ${method} when it arrives.`,
    sendBack: (carrier) => `Please send it with ${carrier}.`,
    noCarrier: "We could not get the delivery record, so we cannot yet say which carrier to send it with.",
  },
  zh: {
    space: "",
    reasons: {
      "order-not-found": "您的账户下没有这笔订单",
      "not-delivered": "订单尚未送达，或已取消、退货、换货",
      "item-not-in-order": "所选商品与订单不符",
      "unknown-payment-method": "您的账户下没有这种支付方式",
      "wrong-refund-method": "退款只能原路退回，或退到礼品卡",
    },
    greet: ({ first_name, last_name }) => `${last_name}${first_name}，您好。`,
    refuse: (order, reason = "不符合退货政策") => `订单 ${order} 无法办理退货：${reason}。`,
    accept: (order, items, refund, method) =>
      `订单 ${order} 的退货申请已受理（${items}）。我们收到商品后，会将 ${refund} 美元退至 ${method}。`,
    sendBack: (carrier) => `请通过${carrier}寄回。`,
    noCarrier: "我们没有查到物流记录，暂时无法告知应通过哪家快递寄回。",
  },
};

export function replyTo({ language, order_id, name, verdict, opened, items, parcels }: Facts): string {
  const say = WORDING[language];
  if (!opened) {
    const reason = verdict.allowed ? undefined : say.reasons[verdict.code];
    return [say.greet(name), say.refuse(order_id, reason)].join(say.space);
  }
  const { item_ids, payment_method_id, refund } = opened;
  const names = item_ids.map((id) => items?.find(({ item_id }) => item_id === id)?.name ?? id);
  const carrier = parcels?.[0]?.carrier;
  return [
    say.greet(name),
    say.accept(
      opened.order_id,
      new Intl.ListFormat(language).format(names),
      refund.toFixed(2),
      payment_method_id,
    ),
    carrier ? say.sendBack(carrier) : say.noCarrier,
  ].join(say.space);
}
