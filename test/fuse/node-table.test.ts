import { expect, test } from "vitest";
import { NodeTable } from "../../src/fuse/node-table.js";

const root = 1;

test("a node is dropped once the kernel has forgotten every lookup of it, and not before", () => {
  const nodes = new NodeTable();
  const directory = nodes.lookUpDirectory(root, "j");
  expect(nodes.lookUpDirectory(root, "j")).toBe(directory);
  const file = nodes.lookUpFile(directory, "entries");
  nodes.markOpened(file);
  nodes.markIdle(file);

  nodes.forget(file, 1);
  expect(() => nodes.pathOf(file)).toThrow("forgotten");
  expect(nodes.lookUpFile(directory, "entries")).not.toBe(file);

  nodes.forget(directory, 1);
  expect(nodes.pathOf(directory)).toBe("/j");
  nodes.forget(directory, 1);
  expect(() => nodes.pathOf(directory)).toThrow("forgotten");
  expect(nodes.lookUpDirectory(root, "j")).not.toBe(directory);
});
