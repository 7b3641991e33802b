import { styleText } from "node:util";
import { wrapAnsi } from "fast-wrap-ansi";
import type { TaskStatus, Update } from "../views/types.js";
import { clip, duration, taskLabel, taskNote, tokens, widthOf } from "./format.js";
import { clean, whileLive } from "./output.js";
import type { Progress } from "./progress.js";
import { type Row, TaskTree } from "./tree.js";

type Style = Parameters<typeof styleText>[0];

const FRAME_MS = 80;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MARKS: Readonly<Record<TaskStatus, readonly [string, Style]>> = {
  queued: ["·", "dim"],
  running: ["›", "cyan"],
  waiting: ["?", "yellow"],
  done: ["✓", "green"],
  failed: ["✗", "red"],
  skipped: ["-", "yellow"],
  cancelled: ["✗", "dim"],
};
/** How much streamed text is kept: more than any window shows. */
const TEXT_KEPT = 8000;

/** The task tree, redrawn in place, and beneath it the text that a model is writing. */
export class LiveProgress implements Progress {
  readonly #screen = process.stderr;
  readonly #tree = new TaskTree();
  readonly #texts = new Map<string, { attempt: number; text: string }>();
  readonly #timer = setInterval(() => this.#draw(true), FRAME_MS);
  /** The widths of the lines on the screen. */
  #drawn: number[] = [];
  #ended = false;

  constructor() {
    whileLive(() => this.#screen.write(this.#erasure()));
  }

  update(update: Update): void {
    if (update.type === "task") {
      this.#tree.update(update.task);
      if (update.task.status !== "running") this.#texts.delete(update.task.path);
    } else if (update.type === "text" && this.#tree.task(update.path)?.status === "running") {
      const { path, attempt, text } = update;
      const before = this.#texts.get(path);
      const whole = (before?.attempt === attempt ? before.text : "") + text;
      this.#texts.set(path, {
        attempt,
        text: whole.length > 2 * TEXT_KEPT ? whole.slice(-TEXT_KEPT) : whole,
      });
    }
  }

  /** Leaves the tree on the screen as it stands. */
  end(): void {
    if (this.#ended) return;
    this.#ended = true;
    clearInterval(this.#timer);
    this.#draw(false);
    whileLive(undefined);
  }

  #draw(moving: boolean): void {
    // The cursor rests beneath the frame, and a line that has scrolled off cannot be erased.
    const height = Math.max((this.#screen.rows || 24) - 2, 1);
    const width = Math.max((this.#screen.columns || 80) - 1, 1);
    const text = moving ? this.#streamed(width, Math.floor(height / 2)) : [];
    const rows = this.#tree.rows(height - text.length).map((row) => this.#line(row, width, moving));
    const lines = [...rows, ...text];
    // With wrapping off, a character that this terminal draws wider than we measured costs no line.
    this.#screen.write(`${this.#erasure()}\x1b[?7l${lines.map((line) => `${line}\n`).join("")}\x1b[?7h`);
    this.#drawn = lines.map(widthOf);
  }

  /** Lines that were drawn before the window was narrowed have been wrapped since. */
  #erasure(): string {
    const columns = this.#screen.columns || 80;
    const height = this.#drawn.reduce((sum, width) => sum + Math.max(Math.ceil(width / columns), 1), 0);
    this.#drawn = [];
    // From the second column: tmux takes an erase from the top corner as a clear, and keeps a copy.
    return height === 0 ? "" : `\x1b[${height}A\x1b[2G\x1b[J\r\x1b[K`;
  }

  #streamed(width: number, height: number): string[] {
    const [first] = this.#texts.values();
    if (!first || height < 2) return [];
    const text = clean(first.text).replaceAll("\t", "  ");
    const lines = wrapAnsi(text, width, { hard: true, trim: false }).split("\n");
    return ["", ...lines.slice(1 - height)];
  }

  #line({ task, branches, progress }: Row, width: number, moving: boolean): string {
    const [mark, style] = MARKS[task.status];
    const running = task.status === "running";
    const spinner = moving && running && SPINNER[Math.floor(Date.now() / FRAME_MS) % SPINNER.length];
    const ms = task.ms ?? (running ? Math.max(Date.now() - Date.parse(task.startedAt), 0) : undefined);
    const details = [
      progress?.join("/"),
      ms !== undefined && duration(ms),
      tokens(task.usage),
      taskNote(task),
    ];
    const parts: [string, Style | undefined][] = [
      [branches, "dim"],
      [`${spinner || mark} `, style],
      [`${taskLabel(task)}  `, undefined],
      [details.filter(Boolean).join("  "), "dim"],
    ];
    let room = width;
    let line = "";
    for (const [text, style] of parts) {
      const shown = room > 0 ? clip(text, room) : "";
      room = shown === text ? room - widthOf(shown) : 0;
      line += style && this.#screen.hasColors() ? styleText(style, shown, { validateStream: false }) : shown;
    }
    return line;
  }
}
