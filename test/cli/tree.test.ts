import { describe, expect, it } from "vitest";
import { clip, table, widthOf } from "../../src/cli/format.js";
import { TaskTree } from "../../src/cli/tree.js";

function treeOf(...tasks: [path: string, status: string][]) {
  const tree = new TaskTree();
  for (const [path, status] of tasks) {
    const parent = path.split("/").slice(0, -1).join("/") || undefined;
    tree.update({ path, parent, status, ms: ["done", "failed"].includes(status) ? 1 : undefined });
  }
  return (room?: number) =>
    tree
      .rows(room)
      .map(({ branches, task, progress }) => `${branches}${task.path} ${progress?.join("/") ?? ""}`.trim());
}

describe("the task tree", () => {
  it("shows every task in order when there is room", () => {
    const rows = treeOf(["r", "running"], ["r/a", "done"], ["r/b", "running"], ["r/a/x", "done"]);
    expect(rows()).toEqual(["r", "├ r/a", "│ └ r/a/x", "└ r/b"]);
  });

  it("keeps what runs and what failed in view among thousands, and counts the rest", () => {
    const items = Array.from({ length: 5000 }, (_, index) => `r/${index}`);
    const rows = treeOf(
      ["r", "running"],
      ...items.map((path) => [path, "running"]),
      ...items.filter((path) => path !== "r/70").map((path) => [path, path === "r/9" ? "failed" : "done"]),
      ["r/70/call", "running"],
    );
    expect(rows(4)).toEqual(["r 4999/5000", "├ r/9", "└ r/70", "└ r/70/call"]);
  });
});

describe("wide characters", () => {
  it("never overflow the room they are given", () => {
    const text = "包裹4989，已签收📦。".repeat(4);
    for (let columns = 1; columns < widthOf(text); columns++) {
      expect([columns - 1, columns]).toContain(widthOf(clip(text, columns)));
    }
  });

  it("are cut and aligned by the columns they take", () => {
    expect(clip("退货申请已经通过", 9)).toBe("退货申请…");
    expect(
      table([
        ["退货", "a"],
        ["abc", "b"],
      ]),
    ).toBe("退货  a\nabc   b");
  });
});
