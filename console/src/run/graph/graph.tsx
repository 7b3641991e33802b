import "@xyflow/react/dist/base.css";
import "./graph.css";
import {
  Background,
  BaseEdge,
  Controls,
  type Edge,
  type EdgeProps,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
} from "@xyflow/react";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Tree } from "../model/tree.js";
import { type BoxNode, BoxView, type Pointing } from "./box.js";
import type { Box } from "./fold.js";
import { BOX, drawingsOf, type Shape, type Size, viewportFor } from "./layout.js";

type Line = Edge<{ path: string }, "line">;

function LineView({ data }: EdgeProps<Line>) {
  return <BaseEdge path={data?.path ?? ""} interactionWidth={0} />;
}

const NODE_TYPES = { box: BoxView };
const EDGE_TYPES = { line: LineView };

/** Kept free for the zoom buttons. */
const CONTROLS_PX = 28;

interface Props extends Pointing {
  readonly tree: Tree;
  readonly boxes: readonly Box[];
  /** A step's path, or a box's id. */
  readonly selected?: string;
}

export default function Graph(props: Props) {
  return (
    <ReactFlowProvider>
      <Canvas {...props} />
    </ReactFlowProvider>
  );
}

function Canvas({ tree, boxes, selected, onSelect, onOpen }: Props) {
  const { t } = useTranslation();
  const { setViewport } = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  // Statuses change many times a second, and the shape hardly ever.
  const shape = JSON.stringify(boxes.map(({ id, needs }) => [id, needs]) satisfies Shape);
  const drawingFor = useMemo(() => drawingsOf(JSON.parse(shape)), [shape]);
  const [size, setSize] = useState<Size>();
  const drawing = useMemo(() => size && drawingFor(size), [size, drawingFor]);

  useLayoutEffect(() => {
    const measure = (): void => {
      const { clientWidth = 0, clientHeight = 0 } = frame.current ?? {};
      setSize({ width: clientWidth, height: clientHeight - CONTROLS_PX });
    };
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    measure();
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (drawing && size) setViewport(viewportFor(drawing, size));
  }, [drawing, size, setViewport]);

  const nodes = boxes.map((box): BoxNode => {
    const chosen = box.id === selected || box.steps.some(({ path }) => path === selected);
    return {
      ...BOX,
      id: box.id,
      type: "box",
      position: drawing?.corners.get(box.id) ?? { x: 0, y: 0 },
      measured: BOX,
      data: { box, tree, chosen, onSelect, onOpen },
    };
  });
  // Lines are many, and are made again only when the selection or the shape changes.
  const lit = nodes.find(({ data }) => data.chosen)?.id;
  const edges = useMemo(
    () =>
      drawing?.lines.map(
        ({ from, to, path }, index): Line => ({
          id: String(index),
          type: "line",
          source: from,
          target: to,
          data: { path },
          className: from === lit || to === lit ? "lit" : undefined,
          domAttributes: { "aria-hidden": true },
        }),
      ),
    [drawing, lit],
  );

  return (
    <div ref={frame} className="graph">
      {drawing && size && (
        <ReactFlow
          defaultViewport={viewportFor(drawing, size)}
          {...{ nodes, edges }}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          zoomOnDoubleClick={false}
          panOnScroll
          panActivationKeyCode={null}
          minZoom={0.2}
          maxZoom={1.5}
          onPaneClick={() => onSelect(undefined)}
          aria-label={t("run.graph")}
          ariaLabelConfig={{
            "controls.ariaLabel": t("run.zoom"),
            "controls.zoomIn.ariaLabel": t("run.zoomIn"),
            "controls.zoomOut.ariaLabel": t("run.zoomOut"),
            "controls.fitView.ariaLabel": t("run.fit"),
          }}
        >
          <Background gap={20} />
          <Controls showInteractive={false} orientation="horizontal" />
        </ReactFlow>
      )}
    </div>
  );
}
