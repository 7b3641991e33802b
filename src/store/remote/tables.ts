/** The tables of the registry of remote agents. */
export interface RemoteTables {
  /** Its revision goes up with every change that time alone does not explain. */
  remote_tenants: { tenant: string; revision: number };
  /** It outlives its replicas, so that nobody can take the name during a restart. */
  remote_agents: {
    tenant: string;
    name: string;
    owner: string;
    /** Its spec and examples, as JSON. */
    body: string;
    digest: string;
  };
  remote_replicas: {
    tenant: string;
    agent: string;
    id: string;
    url: string;
    /** Requests are signed with it, so it cannot be hashed. */
    secret: string;
    /** Digests of the contract that it joined with: of its effect, approval and scopes, and of its schemas. */
    terms: string;
    shape: string;
    /** How long one heartbeat keeps it alive. */
    lease_ms: number;
    expires_at: number;
    draining: number;
    /** Requests in a row that it has not answered properly. It rests for longer after each. */
    faults: number;
    rests_until: number;
  };
  /** The attempts that workers hold. */
  remote_attempts: {
    tenant: string;
    /** The protocol's `task_id`. */
    id: string;
    /** Of the callback token, which is stored nowhere. */
    token_hash: string;
    run: string;
    path: string;
    attempt: number;
    /** The idempotency key. */
    key: string;
    agent: string;
    /** Null for a fixed worker, and once the attempt has been given up. */
    replica: string | null;
    accepted: number;
    expires_at: number;
  };
}

export const REMOTE_TABLES: readonly string[] = [
  "create table remote_tenants (tenant text primary key, revision bigint not null)",
  `create table remote_agents (
    tenant text not null, name text not null, owner text not null, body text not null, digest text not null,
    primary key (tenant, name))`,
  `create table remote_replicas (
    tenant text not null, agent text not null, id text not null, url text not null, secret text not null,
    terms text not null, shape text not null, lease_ms integer not null, expires_at bigint not null,
    draining integer not null, faults integer not null, rests_until bigint not null,
    primary key (tenant, agent, id))`,
  `create table remote_attempts (
    tenant text not null, id text primary key, token_hash text not null, run text not null,
    path text not null, attempt integer not null, key text not null, agent text not null, replica text,
    accepted integer not null, expires_at bigint not null)`,
  "create index remote_attempts_by_replica on remote_attempts (tenant, agent, replica)",
  "create index remote_attempts_by_expiry on remote_attempts (expires_at)",
];
