import { Line, type Place } from "./line.js";

interface Tenant<Item> {
  readonly name: string;
  /** Items that had a turn and need another. They came before all of `fresh`. */
  readonly returned: Line<Item>;
  readonly fresh: Line<Item>;
}

interface Seat<Item> {
  readonly tenant: Tenant<Item>;
  readonly line: Line<Item>;
  readonly place: Place<Item>;
}

/** Tenants take turns, and each tenant's items go in the order they came. Every step takes constant time. */
export class FairQueue<Item> {
  readonly #turns = new Line<Tenant<Item>>();
  readonly #tenants = new Map<string, Place<Tenant<Item>>>();
  readonly #seats = new Map<Item, Seat<Item>>();

  get next(): Item | undefined {
    const tenant = this.#turns.first?.item;
    return (tenant?.returned.first ?? tenant?.fresh.first)?.item;
  }

  add(item: Item, name: string, hasReturned: boolean): void {
    const turn = this.#tenants.get(name) ?? this.#seat({ name, returned: new Line(), fresh: new Line() });
    const line = hasReturned ? turn.item.returned : turn.item.fresh;
    this.#seats.set(item, { tenant: turn.item, line, place: line.join(item) });
  }

  /** False if it had left already. Being `served` uses up the tenant's turn. */
  remove(item: Item, served: boolean): boolean {
    const seat = this.#seats.get(item);
    if (!seat) return false;
    const { tenant, line, place } = seat;
    this.#seats.delete(item);
    line.leave(place);
    const hasMore = tenant.returned.size + tenant.fresh.size > 0;
    if (hasMore && !served) return true;
    const turn = this.#tenants.get(tenant.name);
    if (turn) this.#turns.leave(turn);
    if (hasMore) this.#seat(tenant);
    else this.#tenants.delete(tenant.name);
    return true;
  }

  #seat(tenant: Tenant<Item>): Place<Tenant<Item>> {
    const turn = this.#turns.join(tenant);
    this.#tenants.set(tenant.name, turn);
    return turn;
  }
}
