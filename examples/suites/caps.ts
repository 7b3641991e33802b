/** For each model call, on every side of every comparison. The time is long enough for a model on a CPU. */
export const CAPS = { maxOutputTokens: Number(process.env.CONVOKE_MAX_OUTPUT || 2048), timeout: "15m" };
