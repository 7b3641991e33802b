import type { App, Ask, Thread } from "convoke";
import type { Said } from "./history.js";
import { decide, EVERYTHING } from "./people.js";
import type { World } from "./world.js";

export const THREAD = { tenant: "default", thread: "chat" };
const REQUESTER = { id: "ann" };

/** One requester's thread, and the staff around it. Like `People`, they act only on what the lists show. */
export class Talk {
  readonly #name: string;
  /** The messages that no worker has acknowledged yet. Their sender tries again, under the same id. */
  readonly #unheard = new Map<string, Said>();
  #toSay: number;
  /** After this many, she answers an ask where it is listed, and not in the thread. */
  #replies = 3;
  #retries: number;

  constructor(private readonly world: World) {
    const { chance, timeline } = world;
    this.#name = chance.pick(["helper", "helper", "office"]);
    this.#toSay = chance.between(1, 3);
    this.#retries = chance.between(0, 2);
    this.#send();
    if (chance.odds(0.25)) timeline.after(chance.between(0, 200), () => this.#sayMore());
    if (chance.odds(0.15)) timeline.after(chance.between(0, 3000), () => this.#takeOver());
    this.#visitLater();
  }

  #thread(app: App): Thread {
    return app.thread(THREAD.thread, { requester: REQUESTER });
  }

  /** A plain yes or no is made unique by its exclamation marks. */
  #say(word?: "yes" | "no"): Said {
    const { history, timeline } = this.world;
    const count = history.said.length + 1;
    const text = word ? `${word}${"!".repeat(count)}.` : `Message ${count}.`;
    const said = { text, saidAt: timeline.step, agrees: word === "yes" };
    history.said.push(said);
    return said;
  }

  #send(word?: "yes" | "no"): void {
    const said = this.#say(word);
    const id = `m${this.world.history.said.length}`;
    this.#unheard.set(id, said);
    for (let times = this.world.chance.pick([1, 1, 1, 2]); times > 0; times--) this.#deliver(id, said);
  }

  #deliver(id: string, said: Said): void {
    this.world.send("send", id, async (app) => {
      await this.#thread(app).send(this.#name, said.text, { id, requester: { ...REQUESTER, scopes: [id] } });
      said.heardAt ??= this.world.timeline.step;
      this.#unheard.delete(id);
    });
  }

  #sayMore(): void {
    const { chance, timeline } = this.world;
    if (this.#toSay === 0) return;
    this.#toSay -= 1;
    this.#send();
    if (chance.odds(0.3)) timeline.after(chance.between(0, 200), () => this.#sayMore());
  }

  #takeOver(): void {
    this.world.send("staff", THREAD.thread, async (app, by) => {
      await this.#thread(app).takeOver({ by });
      await this.#thread(app).post("I am looking into it.", { by });
    });
  }

  #visitLater(): void {
    const { chance, timeline } = this.world;
    timeline.after(chance.between(320, 1200), () => void timeline.query(() => this.#visit()));
  }

  async #visit(): Promise<void> {
    const { world } = this;
    const { chance, store, timeline } = world;
    const runs = await store.lists.runs(EVERYTHING);
    const asks = await store.lists.asks(EVERYTHING);
    const owned = await store.db.selectFrom("runs").select("key").where("owner", "is not", null).execute();
    const isMoving =
      owned.length > 0 || runs.some(({ status }) => status === "running" || status === "waiting");
    for (const [id, said] of this.#unheard) this.#deliver(id, said);
    if (chance.odds(0.7)) this.#sayMore();
    // Staff act a moment later, so that what they do races with the message.
    const soon = (act: () => void) => timeline.after(chance.between(0, 150), act);
    for (const ask of asks) if (chance.odds(0.65)) soon(() => this.#attend(ask));
    for (const { id, status } of runs)
      if (status === "blocked" || (status === "failed" && chance.odds(0.5) && this.#retries-- > 0))
        soon(() => world.send("retry", id, async (app) => (await app.run(id)).retry()));
    if (isMoving || asks.length + this.#toSay + this.#unheard.size > 0 || timeline.isBusy) this.#visitLater();
  }

  #attend(ask: Ask): void {
    const { world } = this;
    const { chance } = world;
    if (ask.kind === "takeover" && chance.odds(0.2)) this.#takeOver();
    else if (ask.kind === "takeover")
      world.send("staff", THREAD.thread, (app, by) => this.#thread(app).handBack({ by }));
    else if (ask.kind !== "question" && ask.kind !== "confirm") decide(world, ask);
    else if (this.#replies-- <= 0) this.#answer(ask);
    else this.#send(ask.kind === "confirm" ? chance.pick(["yes", "yes", "yes", "no"]) : undefined);
  }

  #answer(ask: Ask): void {
    const said = this.#say();
    const [verdict, field] = ask.kind === "confirm" ? ["reject", "reason"] : ["answer", "value"];
    const act = async (app: App, by: string): Promise<void> => {
      await app[verdict](ask.id, { by, [field]: said.text });
      said.heardAt = this.world.timeline.step;
    };
    this.world.send(verdict, ask.run, act, ask);
  }
}
