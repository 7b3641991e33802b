export interface Place<Item> {
  readonly item: Item;
  ahead?: Place<Item>;
  behind?: Place<Item>;
}

/** First in, first out, and anyone may leave: all in constant time, which neither an array nor a Set gives. */
export class Line<Item> {
  #first?: Place<Item>;
  #last?: Place<Item>;
  size = 0;

  get first(): Place<Item> | undefined {
    return this.#first;
  }

  join(item: Item): Place<Item> {
    const place: Place<Item> = { item, ahead: this.#last };
    if (this.#last) this.#last.behind = place;
    else this.#first = place;
    this.#last = place;
    this.size++;
    return place;
  }

  /** At most once for each place. */
  leave({ ahead, behind }: Place<Item>): void {
    if (ahead) ahead.behind = behind;
    else this.#first = behind;
    if (behind) behind.ahead = ahead;
    else this.#last = ahead;
    this.size--;
  }
}
