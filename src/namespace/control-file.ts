import { type Dialogue, DialogueHandle } from "./dialogue-handle.js";
import type { FileNode, Handle, NodeStat, Place } from "./node.js";

/** A file that stores nothing: each open of it holds a dialogue of its own. */
export abstract class ControlFile implements FileNode {
  readonly kind = "file";
  readonly writes = "control";
  protected readonly place: Place;

  constructor(place: Place) {
    this.place = place;
  }

  protected abstract begin(): Dialogue;

  async stat(): Promise<NodeStat> {
    return { size: 0, modifiedMs: this.place.shared.startedAtMs };
  }

  async open(): Promise<Handle> {
    return new DialogueHandle(this.place, this.begin());
  }
}
