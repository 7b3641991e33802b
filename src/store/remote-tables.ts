/** The tables of the registry of remote agents. */
export type RemoteTables = Record<never, never>;

export const REMOTE_TABLES: readonly string[] = [];
