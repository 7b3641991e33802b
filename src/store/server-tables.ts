/** The tables that only the server uses. */
export type ServerTables = Record<never, never>;

export const SERVER_TABLES: readonly string[] = [];
