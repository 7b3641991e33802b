const OPENINGS = ["please", "I need to", "can you", "how do I", "help me", "I want to", "could we", "let me"];
const TOPICS = {
  billing: ["pay my invoice", "see the monthly bill", "dispute a charge"],
  shipping: ["track my parcel", "change the delivery address", "call the courier"],
  account: ["reset my password", "close the profile", "update a username"],
};
const CHINESE = {
  billing: ["支付发票", "查看账单"],
  shipping: ["查询包裹", "修改配送"],
  account: ["重置密码", "注销用户"],
};

const combined = (topics, openings, gap) =>
  Object.entries(topics).flatMap(([label, wishes]) =>
    wishes.flatMap((wish) => openings.map((opening) => ({ text: opening + gap + wish, label }))),
  );

/** Made-up requests for three desks: 72 in English and 36 in Chinese. */
export const requests = [
  ...combined(TOPICS, OPENINGS, " "),
  ...combined(CHINESE, ["请", "我想", "帮我", "怎么", "我要", "可以"], ""),
];
