import "./timeline.css";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronRight } from "lucide-react";
import { type KeyboardEvent, useId, useMemo, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { RunStatus } from "../../api/types.js";
import { useFormats } from "../../i18n/format.js";
import { StatusIcon } from "../../ui/status.js";
import { useNow } from "../../ui/time.js";
import { criticalPath } from "../model/critical-path.js";
import { hasEnded } from "../model/live.js";
import { endOf, labelOf, startOf, type Tree } from "../model/tree.js";
import { type Row, rowsOf } from "./rows.js";
import { scaleOf } from "./scale.js";

const ROW_PX = 32;

interface Props {
  readonly tree: Tree;
  readonly status: RunStatus;
  /** The instant shown, when it is not the present. */
  readonly then?: number;
  readonly selected?: string;
  onSelect(path: string): void;
}

const share = (part: number): string => `${part * 100}%`;

/** Every task, as a tree beside its time. Only the rows in view are in the page. */
export function Timeline({ tree, status, then, selected, onSelect }: Props) {
  const { t } = useTranslation();
  const { duration } = useFormats();
  const id = useId();
  const clock = useNow(hasEnded({ status }) ? undefined : status === "running" ? 500 : 10_000);
  const now = then ?? clock;
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const [onlyCritical, setOnlyCritical] = useState(false);
  const critical = useMemo(() => criticalPath(tree, now), [tree, now]);
  const idle = status === "waiting" || status === "blocked";
  const scale = useMemo(() => scaleOf([...tree.tasks.values()], now, idle), [tree, now, idle]);
  const only = onlyCritical ? critical : undefined;
  const rows = useMemo(() => rowsOf(tree, closed, only), [tree, closed, only]);
  const current = rows.findIndex(({ task }) => task.path === selected);

  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 6,
    initialOffset: Math.max(0, current - 5) * ROW_PX,
  });

  function toggle({ task, open }: Row): void {
    setClosed(new Set(open ? [...closed, task.path] : [...closed].filter((path) => path !== task.path)));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[current];
    const moves: Record<string, number | undefined> = {
      ArrowDown: current + 1,
      ArrowUp: current - 1,
      ArrowRight: current + 1,
      ArrowLeft: rows.findIndex(({ task }) => task.path === row?.task.parent),
      PageDown: current + 10,
      PageUp: current - 10,
      Home: 0,
      End: rows.length - 1,
    };
    const move = moves[event.key];
    if (move === undefined) return;
    event.preventDefault();
    if (row?.open !== undefined && event.key === (row.open ? "ArrowLeft" : "ArrowRight")) {
      toggle(row);
      return;
    }
    const index = Math.max(0, Math.min(rows.length - 1, move));
    list.scrollToIndex(index);
    onSelect(rows[index]?.task.path ?? "");
  }

  const items = list.getVirtualItems();
  return (
    <div className="timeline">
      <div className="timeline-head">
        <label className="check">
          <input
            type="checkbox"
            checked={onlyCritical}
            onChange={({ target }) => setOnlyCritical(target.checked)}
          />
          {t("run.onlyCritical")}
        </label>
        <div className="timeline-legend">
          <span data-key="critical">{t("run.critical")}</span>
          {scale.pauses.length > 0 && (
            <span data-key="pause">
              {t("run.paused", { time: duration(scale.pauses.reduce((sum, { ms }) => sum + ms, 0)) })}
            </span>
          )}
        </div>
      </div>
      <div
        ref={scroller}
        className="timeline-rows"
        role="tree"
        tabIndex={0}
        aria-label={t("run.timeline")}
        aria-activedescendant={items.some(({ index }) => index === current) ? `${id}-${current}` : undefined}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: list.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const row = rows[index];
            if (!row) return null;
            const { task, depth, open } = row;
            const [from, to] = [startOf(task), endOf(task, now)];
            return (
              // biome-ignore lint/a11y/useKeyWithClickEvents: the tree takes the keys
              <div
                key={task.path}
                id={`${id}-${index}`}
                role="treeitem"
                tabIndex={-1}
                aria-level={depth + 1}
                aria-expanded={open}
                aria-selected={index === current}
                data-critical={critical.has(task.path) || undefined}
                style={{ transform: `translateY(${start}px)`, height: ROW_PX }}
                onMouseDown={(event) => {
                  // A row leaves the page when it scrolls away, and must not take the focus with it.
                  event.preventDefault();
                  scroller.current?.focus();
                }}
                onClick={() => onSelect(task.path)}
              >
                <span className="timeline-name" style={{ paddingInlineStart: depth * 14 }}>
                  <ChevronRight className="twisty" onClick={() => open !== undefined && toggle(row)} />
                  <StatusIcon status={task.status} />
                  <span className="clip">
                    {labelOf(task)} {task.id !== labelOf(task) && <small>{task.id}</small>}
                  </span>
                </span>
                <span className="timeline-track">
                  {scale.pauses.map((pause) => (
                    <b
                      key={pause.from}
                      style={{ left: share(pause.from), width: share(pause.to - pause.from) }}
                    />
                  ))}
                  <i
                    data-status={task.status}
                    style={{ left: share(scale.at(from)), width: share(scale.at(to) - scale.at(from)) }}
                  />
                </span>
                <small>{duration(to - from)}</small>
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}
