import { Graph, layout } from "@dagrejs/dagre";

export const BOX = { width: 200, height: 64 };
const MARGIN = 40;

interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Layout extends Size {
  /** The top left corner of each box. */
  readonly corners: ReadonlyMap<string, Point>;
  readonly lines: readonly { readonly from: string; readonly to: string; readonly path: string }[];
}

/** Each box's id, with those of the boxes that it needs. */
export type Shape = readonly (readonly [string, readonly string[]])[];

/** Lines bend around the boxes that they pass. Rightwards is downwards with x and y exchanged. */
function layOut(shape: Shape, direction: "down" | "right"): Layout {
  const turn = ({ x, y }: Point): Point => (direction === "down" ? { x, y } : { x: y, y: x });
  const box = turn({ x: BOX.width, y: BOX.height });
  const graph = new Graph().setGraph({ nodesep: 22, ranksep: 44, edgesep: 14 });
  // Ids come from models and users, and dagre keeps them as keys of plain objects.
  const names = new Map(shape.map(([id], index) => [id, `n${index}`]));
  const nameOf = (id: string): string => names.get(id) ?? "";
  const links = shape.flatMap(([to, needs]) => needs.map((from) => ({ from, to })));
  for (const name of names.values()) graph.setNode(name, { width: box.x, height: box.y });
  for (const { from, to } of links) graph.setEdge(nameOf(from), nameOf(to), {});
  layout(graph);

  const centre = (id: string): Point => graph.node(nameOf(id));
  const lines = links.map(({ from, to }) => {
    const points: Point[] = graph.edge(nameOf(from), nameOf(to)).points;
    // Every second point is level with a row of boxes, and marks the lane kept free through it.
    const lanes = points.slice(1, -1).filter((_, index) => index % 2 === 1);
    return { from, to, path: pathThrough([centre(from), ...lanes, centre(to)], box.y / 2, turn) };
  });
  const cornerOf = ({ x, y }: Point): Point => turn({ x: x - box.x / 2, y: y - box.y / 2 });
  const size = turn({ x: graph.graph().width ?? 0, y: graph.graph().height ?? 0 });
  const corners = new Map(shape.map(([id]) => [id, cornerOf(centre(id))]));
  return { width: size.x, height: size.y, lines, corners };
}

/** Straight through each row, and curved between rows. */
function pathThrough(centres: readonly Point[], half: number, turn: (point: Point) => Point): string {
  const at = (x: number, y: number): string => Object.values(turn({ x, y })).join();
  return centres
    .map(({ x, y }, index) => {
      const above = centres[index - 1];
      if (!above) return `M${at(x, y + half)}`;
      const middle = (above.y + y) / 2;
      return `L${at(above.x, above.y + half)}C${at(above.x, middle)} ${at(x, middle)} ${at(x, y - half)}`;
    })
    .join("");
}

/** Gives the layout that suits a frame: downwards, unless rightwards is clearly larger. Each is made once. */
export function drawingsOf(shape: Shape): (frame: Size) => Layout {
  const down = layOut(shape, "down");
  let right: Layout | undefined;
  return (frame) => {
    const toBeat = zoomToFit(down, frame) * 1.1;
    if (toBeat >= 1 || down.width < down.height) return down;
    right ??= layOut(shape, "right");
    return zoomToFit(right, frame) > toBeat ? right : down;
  };
}

function zoomToFit(drawing: Size, frame: Size): number {
  return Math.min(1, (frame.width - MARGIN) / drawing.width, (frame.height - MARGIN) / drawing.height);
}

/** Centred, and never too small to read: what does not fit then begins at the corner, and is a scroll away. */
export function viewportFor(drawing: Size, frame: Size) {
  const zoom = Math.max(0.5, zoomToFit(drawing, frame));
  const offset = (side: keyof Size): number => Math.max(MARGIN, frame[side] - drawing[side] * zoom) / 2;
  return { zoom, x: offset("width"), y: offset("height") };
}
