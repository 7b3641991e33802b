const { CONVOKE_MAX_OUTPUT, CONVOKE_MAX_TURNS, CONVOKE_REPLANS } = process.env;

/** For each model call, on every side of every comparison. The time is long enough for a model on a CPU. */
export const CAPS = { maxOutputTokens: Number(CONVOKE_MAX_OUTPUT || 2048), timeout: "15m" };

/** For each agent, whether it works alone or at the desk. */
export const MAX_TURNS = Number(CONVOKE_MAX_TURNS || 20);

export const REPLANS = Number(CONVOKE_REPLANS || 2);
