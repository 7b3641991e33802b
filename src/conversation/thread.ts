import { ConvokeError } from "../core/errors.js";
import type { Json } from "../core/json.js";
import type { Requester } from "../core/state.js";
import type { Language } from "../core/words/say.js";
import { LANGUAGES } from "../core/words/say.js";
import * as is from "../define/options.js";
import type { Runnable } from "../define/runnable.js";
import type { App } from "../runtime/app/app.js";
import type { Unattached } from "../runtime/app/attach.js";
import type { Scoped } from "../runtime/app/options.js";
import type { Run } from "../runtime/app/run.js";
import type { StartOptions } from "../runtime/app/start.js";
import { DEFAULT_TENANT } from "../runtime/app/start.js";
import type { Host } from "../runtime/services.js";
import { messageView } from "../store/threads/messages.js";
import type { ThreadRef } from "../store/threads/write.js";
import { MESSAGE_LENGTH } from "../views/messages.js";
import { staffView } from "../views/threads.js";
import type { ThreadMessage } from "../views/types.js";
import { takeOver, takeoverId } from "./staff.js";
export interface ThreadOptions extends Scoped {
  /** Whose messages `send` sends. */
  readonly requester?: Requester;
}

export type SendOptions = Omit<StartOptions, "thread" | "tenant" | "history">;

export interface MessageOptions {
  /** The `seq` of the last message of the previous page. */
  readonly after?: number;
  readonly before?: number;
  /** Gives the last messages, and not the first. They are still oldest first. */
  readonly latest?: boolean;
  /** 100 by default. */
  readonly limit?: number;
  readonly language?: Language;
}

const BY: is.Rules = { by: is.required(is.label) };
const PAGE: is.Rules = {
  after: is.whole(0),
  before: is.whole(1),
  latest: is.flag,
  limit: is.whole(1),
  language: is.oneOf(...LANGUAGES),
};

/** A handle on a conversation, which is made when it is first used. */
export class Thread {
  readonly #host: Host;
  readonly #start: App["start"];
  readonly #ref: ThreadRef;
  readonly #requester?: Requester;

  constructor(
    host: Host,
    start: App["start"],
    readonly id: string,
    { tenant = DEFAULT_TENANT, requester }: ThreadOptions,
  ) {
    this.#host = host;
    this.#start = start;
    this.#ref = { tenant, thread: id };
    this.#requester = requester;
  }

  /** Gives the run that the message begins, or the one whose question or confirmation it answers. */
  send<Input, Output = Json>(
    runnable: Runnable<Input, Output> | string,
    input?: NoInfer<Unattached<Input>>,
    options: SendOptions = {},
  ): Promise<Run<Output>> {
    const { requester = this.#requester } = options;
    return this.#start(runnable, input, { ...options, requester, ...this.#ref });
  }

  /** Oldest first. */
  async messages(options: MessageOptions = {}): Promise<ThreadMessage[]> {
    this.#host.assertOpen();
    is.checkOptions("messages", options, PAGE);
    const { language, limit = 100 } = options;
    const page = await this.#host.services.store.messages.page(this.#ref, { ...options, limit });
    return page.map((message) => messageView(message, language));
  }

  /** A message from staff. It begins no turn, and later turns see it. Sent again with its `id`, it counts once. */
  async post(text: string, options: { by: string; id?: string }): Promise<void> {
    this.#host.assertOpen();
    is.checkOptions("post", { text, ...options }, { text: is.required(is.text), id: is.label, ...BY });
    if (text.length > MESSAGE_LENGTH)
      throw new ConvokeError(
        "too-large",
        `The message has ${text.length} characters. The limit is ${MESSAGE_LENGTH}.`,
      );
    const { store, clock, config } = this.#host.services;
    const message = { from: "staff", by: options.by, id: options.id, words: text } as const;
    await store.messages.post(this.#ref, message, clock.now(), Boolean(config.server?.webhooks?.length));
  }

  /** From now on no model answers a new message, and the thread is in the inbox. */
  async takeOver(options: { by: string }): Promise<void> {
    this.#host.assertOpen();
    is.checkOptions("takeOver", options ?? {}, BY);
    await takeOver(this.#host.services, this.#ref, options);
  }

  /** The next message goes to a model again, which sees all that was said meanwhile. Doing it twice is harmless. */
  async handBack(options: { by: string }): Promise<void> {
    this.#host.assertOpen();
    is.checkOptions("handBack", options ?? {}, BY);
    await this.#host.services.store.messages.handBack(this.#ref, takeoverId(this.#ref));
  }

  /** Who has taken it over. `wanted` where an agent has asked for staff, and nobody has come yet. */
  async staff(): Promise<{ by?: string; wanted?: true } | undefined> {
    this.#host.assertOpen();
    const { staff } = await this.#host.services.store.messages.standing(this.#ref);
    return staffView(staff);
  }
}
