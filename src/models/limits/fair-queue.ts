import { Line, type Place } from "./line.js";

interface Tenant<Item> {
  readonly name: string;
  /** Items that had a turn and need another. They came before all of `fresh`. */
  readonly returned: Line<Item>;
  readonly fresh: Line<Item>;
}

interface Entry<Item> {
  readonly tenant: Tenant<Item>;
  readonly line: Line<Item>;
  readonly place: Place<Item>;
}

/** Tenants take turns, and each tenant's items go in the order they came. Joining and leaving take constant time. */
export class FairQueue<Item> {
  readonly #turns = new Line<Tenant<Item>>();
  readonly #tenants = new Map<string, Place<Tenant<Item>>>();
  readonly #entries = new Map<Item, Entry<Item>>();

  /** With `loadOf`, the tenant with the least load goes first, and only ties take turns. That looks at every tenant. */
  next(loadOf?: (tenant: string) => number): Item | undefined {
    let tenant = this.#turns.first?.item;
    for (let turn = this.#turns.first; loadOf && tenant && turn; turn = turn.behind)
      if (loadOf(turn.item.name) < loadOf(tenant.name)) tenant = turn.item;
    return (tenant?.returned.first ?? tenant?.fresh.first)?.item;
  }

  add(item: Item, name: string, hasReturned = false): void {
    const turn = this.#tenants.get(name) ?? this.#giveTurn({ name, returned: new Line(), fresh: new Line() });
    const line = hasReturned ? turn.item.returned : turn.item.fresh;
    this.#entries.set(item, { tenant: turn.item, line, place: line.join(item) });
  }

  /** False if it had left already. Being `served` uses up the tenant's turn. */
  remove(item: Item, served: boolean): boolean {
    const entry = this.#entries.get(item);
    if (!entry) return false;
    const { tenant, line, place } = entry;
    this.#entries.delete(item);
    line.leave(place);
    const hasMore = tenant.returned.size + tenant.fresh.size > 0;
    if (hasMore && !served) return true;
    const turn = this.#tenants.get(tenant.name);
    if (turn) this.#turns.leave(turn);
    if (hasMore) this.#giveTurn(tenant);
    else this.#tenants.delete(tenant.name);
    return true;
  }

  #giveTurn(tenant: Tenant<Item>): Place<Tenant<Item>> {
    const turn = this.#turns.join(tenant);
    this.#tenants.set(tenant.name, turn);
    return turn;
  }
}
