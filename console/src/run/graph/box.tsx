import { Handle, type Node, type NodeProps, Position, useReactFlow } from "@xyflow/react";
import { TriangleAlert } from "lucide-react";
import type { FocusEvent } from "react";
import { useTranslation } from "react-i18next";
import { useFormats } from "../../i18n/format.js";
import { Bar } from "../../ui/facts.js";
import { StatusIcon } from "../../ui/status.js";
import { countDone } from "../model/steps.js";
import type { Tree } from "../model/tree.js";
import { noteOf } from "../step-note.js";
import { type Box, statusOfBox } from "./fold.js";
import { BOX } from "./layout.js";

export interface Pointing {
  /** With a step's path, the id of a box of several, or nothing. */
  onSelect(selected: string | undefined): void;
  onOpen(path: string): void;
}

export type BoxNode = Node<{ box: Box; tree: Tree; chosen: boolean } & Pick<Pointing, keyof Pointing>, "box">;

export function BoxView({ data, positionAbsoluteX: x, positionAbsoluteY: y }: NodeProps<BoxNode>) {
  const { t } = useTranslation();
  const { duration, count } = useFormats();
  const { setCenter, getZoom } = useReactFlow();
  const { box, tree, chosen, onSelect, onOpen } = data;
  const [first] = box.steps;
  if (!first) return null;
  const step = box.steps.length === 1 ? first : undefined;
  const children = tree.childrenOf(step?.task);
  const parts = step ? (step.task?.kind === "each" ? children : []) : box.steps;
  const alike = box.steps.every(({ label }) => label === first.label);
  const status = statusOfBox(box);

  function reveal({ target }: FocusEvent<HTMLElement>): void {
    if (target.matches(":focus-visible"))
      setCenter(x + BOX.width / 2, y + BOX.height / 2, { zoom: getZoom() });
  }

  return (
    <button
      type="button"
      className="box"
      data-status={status}
      data-change={first.change}
      data-stack={children.length > 0 || !step || undefined}
      aria-pressed={chosen}
      onFocus={reveal}
      onClick={() => onSelect(step ? step.path : box.id)}
      onDoubleClick={() => step && children.length > 0 && onOpen(step.path)}
    >
      <span className="box-line">
        <StatusIcon status={status} />
        <strong className="clip">{alike ? first.label : `${first.id} … ${box.steps.at(-1)?.id}`}</strong>
        {step?.task?.doubtful && (
          <TriangleAlert className="doubtful" role="img" aria-label={t("task.doubtful")} />
        )}
      </span>
      <span className="box-line">
        {parts.length > 0 ? (
          <>
            <Bar share={countDone(parts) / parts.length} />
            <small>{`${count(countDone(parts))} / ${count(parts.length)}`}</small>
          </>
        ) : (
          <small className="clip">
            {[first.id !== first.label && first.id, noteOf(first, t)].filter(Boolean).join(" · ")}
          </small>
        )}
        {step?.task?.ms !== undefined && <small>{duration(step.task.ms)}</small>}
      </span>
      {/* React Flow draws no line to a node without these. The layout decides where lines run. */}
      <Handle type="target" position={Position.Top} isConnectable={false} />
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
      {first.change && <span className="box-change">{t(`change.${first.change}`)}</span>}
    </button>
  );
}
