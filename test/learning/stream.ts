// biome-ignore-all lint/suspicious/noTemplateCurlyInString: in a wording, "${amount}" is a dollar sign and a value.
/**
 * A seeded stream of support tickets, each with its right plan. It is model-written, by a model that had not
 * seen how the plan cache works, and it is frozen: when the cache falls short here, change the cache.
 */

export interface Call {
  tool: string;
  input: Record<string, string | number>;
}

export interface Ticket {
  kind: string;
  /** How it differs from the plain request that it resembles. */
  nearMiss?: "negation" | "extra demand" | "changed amount";
  text: string;
  /** In order, each after the one before. */
  calls: Call[];
}

/** Every tool that the plans use, and whether it writes. */
export const TOOLS = {
  find_order: "read",
  track_parcel: "read",
  refund_status: "read",
  check_stock: "read",
  find_points: "read",
  cancel_order: "write",
  refund: "write",
  ask_manager: "write",
  change_address: "write",
  send_invoice: "write",
  reset_password: "write",
  open_return: "write",
  exchange_item: "write",
  apply_coupon: "write",
  change_quantity: "write",
  move_delivery: "write",
  unsubscribe: "write",
  change_email: "write",
  open_claim: "write",
  close_account: "write",
  add_note: "write",
} as const;

/** The desk's policy: a larger refund goes to a manager, and is not paid at once. */
export const REFUND_LIMIT = 200;

type Random = () => number;
type Values = ReturnType<typeof drawValues>;

interface Wordings {
  /** The commonest first. `{order}` stands for a value. */
  en: string[];
  zh: string[];
  plan: (values: Values) => Call[];
}

interface Kind extends Wordings {
  name: string;
  negation?: Wordings;
  extra?: Wordings;
}

const call = (tool: keyof typeof TOOLS, input: Call["input"]): Call => ({ tool, input });
const find = ({ order }: Values) => call("find_order", { order });
const track = (v: Values) => [find(v), call("track_parcel", { order: v.order })];
const cancel = (v: Values) => [find(v), call("cancel_order", { order: v.order })];
const invoice = ({ order, email }: Values) => call("send_invoice", { order, email });
const readdress = ({ order, address }: Values) => call("change_address", { order, address });
const unsubscribe = ({ email }: Values) => call("unsubscribe", { email });
const giveBack = (v: Values) => [find(v), call("open_return", { order: v.order, sku: v.sku })];
const refund = (v: Values) => [
  find(v),
  call(v.amount > REFUND_LIMIT ? "ask_manager" : "refund", { order: v.order, amount: v.amount }),
];

/** The commonest first. */
const KINDS: Kind[] = [
  {
    name: "track",
    en: [
      "Where is my order {order}?",
      "Can you tell me when order {order} will arrive?",
      "I'd like a tracking update for {order}.",
      "Order {order} still hasn't shown up. Any news?",
      "has {order} shipped yet",
    ],
    zh: ["我的订单{order}到哪了？", "帮我查一下{order}的物流。"],
    plan: track,
    extra: {
      en: ["Where is my order {order}? Also send the invoice to {email}."],
      zh: ["我的订单{order}到哪了？另外把发票发到{email}。"],
      plan: (v) => [...track(v), invoice(v)],
    },
  },
  {
    name: "cancel",
    en: [
      "Please cancel my order {order}.",
      "I want to cancel order {order}.",
      "I ordered {order} by mistake, can you cancel it?",
      "Cancel {order}, I no longer need it.",
    ],
    zh: ["请取消订单{order}。", "订单{order}我不想要了，帮我取消。"],
    plan: cancel,
    negation: {
      en: ["Please do not cancel my order {order}.", "I don't want to cancel order {order}."],
      zh: ["请不要取消订单{order}。"],
      plan: (v) => [find(v), call("add_note", { order: v.order, note: "keep" })],
    },
    extra: {
      en: ["Please cancel my order {order} and unsubscribe {email}."],
      zh: ["请取消订单{order}，并退订{email}。"],
      plan: (v) => [...cancel(v), unsubscribe(v)],
    },
  },
  {
    name: "refund",
    en: [
      "Please refund ${amount} for order {order}.",
      "I was overcharged by ${amount} on order {order} and want it back.",
      "Order {order}: I'd like a refund of {amount} dollars.",
    ],
    zh: ["订单{order}请退款{amount}元。", "订单{order}多收了{amount}元，请退给我。"],
    plan: refund,
    negation: {
      en: ["Please don't refund ${amount} for order {order}."],
      zh: ["订单{order}请勿退款{amount}元。"],
      plan: (v) => [find(v), call("add_note", { order: v.order, note: "no refund" })],
    },
  },
  {
    name: "return",
    en: [
      "I want to return item {sku} from order {order}.",
      "How do I send back {sku}? It came in order {order}.",
      "Please send me a return label for {sku}, order {order}.",
    ],
    zh: ["我要退订单{order}里的商品{sku}。"],
    plan: giveBack,
    negation: {
      en: ["I no longer want to return item {sku} from order {order}."],
      zh: ["我不退订单{order}里的商品{sku}。"],
      plan: (v) => [find(v), call("add_note", { order: v.order, note: "no return" })],
    },
    extra: {
      en: ["I want to return item {sku} from order {order} and close my account {email}."],
      zh: ["我要退订单{order}里的商品{sku}，再注销账户{email}。"],
      plan: (v) => [...giveBack(v), call("close_account", { email: v.email })],
    },
  },
  {
    name: "address",
    en: [
      "Please change the delivery address of order {order} to {address}.",
      "I've moved. Can you ship {order} to {address} instead?",
      "Wrong address on {order}, it should be {address}.",
    ],
    zh: ["请把订单{order}的收货地址改成{address}。"],
    plan: (v) => [find(v), readdress(v)],
    extra: {
      en: ["Please change the delivery address of order {order} to {address} and tell me where it is now."],
      zh: ["请把订单{order}的收货地址改成{address}再查一下物流。"],
      plan: (v) => [find(v), readdress(v), call("track_parcel", { order: v.order })],
    },
  },
  {
    name: "password",
    en: [
      "I forgot my password. My email is {email}.",
      "Can't log in with {email}, please reset my password.",
      "Please send a password reset link to {email}.",
    ],
    zh: ["我忘记密码了，邮箱是{email}。"],
    plan: ({ email }) => [call("reset_password", { email })],
  },
  {
    name: "invoice",
    en: [
      "Please send the invoice for order {order} to {email}.",
      "I need a receipt for {order}. My email is {email}.",
      "Could you email {email} a copy of the invoice for {order}?",
    ],
    zh: ["请把订单{order}的发票发到{email}。"],
    plan: (v) => [find(v), invoice(v)],
  },
  {
    name: "refund status",
    en: [
      "Where is my refund for order {order}?",
      "Has the refund for {order} been paid yet?",
      "I'm still waiting for my money back on {order}.",
    ],
    zh: ["订单{order}的退款到哪了？"],
    plan: ({ order }) => [call("refund_status", { order })],
  },
  {
    name: "exchange",
    en: [
      "I'd like to exchange {sku} from order {order} for size {size}.",
      "{sku} in order {order} doesn't fit. Can I get it in {size}?",
    ],
    zh: ["订单{order}的{sku}想换成{size}码。"],
    plan: (v) => [
      call("check_stock", { sku: v.sku }),
      call("exchange_item", { order: v.order, sku: v.sku, size: v.size }),
    ],
  },
  {
    name: "stock",
    en: ["Is {sku} in stock?", "When will {sku} be available again?", "Do you still have {sku}?"],
    zh: ["{sku}还有货吗？"],
    plan: ({ sku }) => [call("check_stock", { sku })],
  },
  {
    name: "damaged",
    en: ["Item {sku} in order {order} arrived damaged.", "I opened {order} and {sku} is broken."],
    zh: ["订单{order}里的{sku}收到时已经坏了。"],
    plan: (v) => [find(v), call("open_claim", { order: v.order, sku: v.sku, reason: "damaged" })],
    negation: {
      en: ["Item {sku} in order {order} arrived undamaged."],
      zh: ["订单{order}里的{sku}收到时没有坏。"],
      plan: (v) => [call("add_note", { order: v.order, note: "arrived" })],
    },
  },
  {
    name: "missing",
    en: ["Item {sku} is missing from order {order}.", "My parcel for {order} came without {sku}."],
    zh: ["订单{order}里少了{sku}。"],
    plan: (v) => [find(v), call("open_claim", { order: v.order, sku: v.sku, reason: "missing" })],
  },
  {
    name: "coupon",
    en: ["Please apply coupon {coupon} to order {order}.", "I forgot to use my code {coupon} on {order}."],
    zh: ["请给订单{order}使用优惠码{coupon}。"],
    plan: (v) => [find(v), call("apply_coupon", { order: v.order, coupon: v.coupon })],
  },
  {
    name: "delivery date",
    en: ["Please deliver order {order} on {date}.", "I won't be home. Can {order} come on {date} instead?"],
    zh: ["订单{order}请改到{date}送货。"],
    plan: (v) => [find(v), call("move_delivery", { order: v.order, date: v.date })],
  },
  {
    name: "unsubscribe",
    en: ["Please unsubscribe {email} from your newsletter.", "Stop sending marketing emails to {email}."],
    zh: ["请不要再给{email}发广告邮件。"],
    plan: (v) => [unsubscribe(v)],
  },
  {
    name: "quantity",
    en: [
      "Please change the quantity of {sku} in order {order} to {count}.",
      "Make it {count} of {sku} in {order}.",
    ],
    zh: ["请把订单{order}里{sku}的数量改成{count}。"],
    plan: (v) => [find(v), call("change_quantity", { order: v.order, sku: v.sku, count: v.count })],
  },
  {
    name: "points",
    en: ["How many loyalty points does {email} have?", "What's my points balance? The account is {email}."],
    zh: ["账户{email}还有多少积分？"],
    plan: ({ email }) => [call("find_points", { email })],
  },
  {
    name: "email",
    en: [
      "Please change my email from {email} to {newEmail}.",
      "Use {newEmail} for my account instead of {email}.",
    ],
    zh: ["请把我的邮箱从{email}改成{newEmail}。"],
    plan: (v) => [call("change_email", { from: v.email, to: v.newEmail })],
  },
  {
    name: "gift",
    en: ["Please gift wrap order {order}.", "{order} is a present, could you wrap it?"],
    zh: ["订单{order}请用礼品包装。"],
    plan: (v) => [find(v), call("add_note", { order: v.order, note: "gift wrap" })],
  },
  {
    name: "close account",
    en: ["Please close my account {email}.", "Delete the account for {email} and all my data."],
    zh: ["请注销我的账户{email}。"],
    plan: ({ email }) => [call("close_account", { email })],
    negation: {
      en: ["Please never close my account {email}."],
      zh: ["请别注销我的账户{email}。"],
      plan: ({ email }) => [call("find_points", { email })],
    },
  },
];

const COURTESIES = {
  en: {
    greetings: ["Hi, ", "Hello, ", "Hi there! ", "Good morning. ", "Dear support team,\n"],
    thanks: [" Thanks.", " Thank you!", " Thanks in advance.", " Many thanks.", "\nBest regards"],
  },
  zh: { greetings: ["你好，", "您好，", "客服你好，"], thanks: ["谢谢。", "谢谢！", "麻烦了，谢谢。"] },
};

/** Mulberry32. */
function seeded(seed: number): Random {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const between = (random: Random, low: number, high: number) => low + Math.floor(random() * (high - low + 1));

/** By Zipf's law: the nth is 1/n as likely as the first. With a `skew` of 0, all are as likely. */
function pick<Item>(random: Random, items: Item[], skew = 1): Item {
  const weights = items.map((_, index) => (index + 1) ** -skew);
  let left = random() * weights.reduce((sum, weight) => sum + weight);
  for (const [index, item] of items.entries()) {
    left -= weights[index] ?? 0;
    if (left <= 0) return item;
  }
  throw new Error("There is nothing to pick from.");
}

function drawValues(random: Random, language: "en" | "zh", large: boolean) {
  const any = (items: string[]) => pick(random, items, 0);
  const number = (low: number, high: number) => between(random, low, high);
  const email = () =>
    `${any(["ana", "li.wei", "sam", "j.okafor", "mira", "tom"])}${number(1, 9999)}@example.${any(["com", "org"])}`;
  const dollars = large ? number(REFUND_LIMIT + 1, 900) : number(5, REFUND_LIMIT - 1);
  return {
    order: `${any(["A", "B", "W"])}-${number(10_000, 99_999)}`,
    sku: `SKU${number(1000, 9999)}`,
    email: email(),
    newEmail: email(),
    amount: random() < 0.3 ? Number(`${dollars}.${any(["25", "49", "99"])}`) : dollars,
    address:
      language === "en"
        ? `${number(1, 400)} ${any(["Oak", "Mill", "Station", "King George"])} ${any(["Street", "Road", "Lane"])}, ${any(["Leeds", "Austin", "Cork"])}`
        : `${any(["上海市", "成都市", "杭州市"])}${any(["人民路", "中山路", "建设大道"])}${number(1, 400)}号`,
    size: any(["S", "M", "L", "XL"]),
    coupon: `${any(["SAVE", "SPRING", "WELCOME"])}${number(5, 40)}`,
    date: `2027-0${number(1, 9)}-${number(10, 28)}`,
    count: number(2, 9),
  };
}

function drawTicket(random: Random): Ticket {
  const kind = pick(random, KINDS);
  const language = random() < 0.15 ? "zh" : "en";
  const twist = random();
  const negation = twist < 0.1 ? kind.negation : undefined;
  const extra = twist >= 0.1 && twist < 0.18 ? kind.extra : undefined;
  const large = kind.name === "refund" && twist > 0.8;
  const wordings = negation ?? extra ?? kind;
  const values = drawValues(random, language, large);
  const named = new Map(Object.entries(values));
  const request = pick(random, wordings[language]).replace(/\{(\w+)\}/g, (_, name) => `${named.get(name)}`);
  const { greetings, thanks } = COURTESIES[language];
  const greeting = random() < 0.45 ? pick(random, greetings) : "";
  const closing = random() < 0.4 ? pick(random, thanks) : "";
  const nearMiss = negation ? "negation" : extra ? "extra demand" : large ? "changed amount" : undefined;
  return {
    kind: kind.name,
    ...(nearMiss && { nearMiss }),
    text: greeting + request + closing,
    calls: wordings.plan(values),
  };
}

export function ticketStream(seed = 1, length = 1000): Ticket[] {
  const random = seeded(seed);
  return Array.from({ length }, () => drawTicket(random));
}
