import { existsSync } from "node:fs";
import type { FileChange } from "../namespace/file-changes.js";
import type { Namespace } from "../namespace/namespace.js";
import { type Bridge, type FuseSession, loadBridge } from "./bridge.js";
import { createKernelAdapter, type KernelAdapter } from "./kernel-adapter.js";
import { type ErrorListener, Responder } from "./responder.js";
import type { WatchedMount } from "./watchers.js";

export interface MountOptions extends WatchedMount {
  /** How the kernel's mount table shows it: as `source`, of type `fuse.<subtype>`. */
  source: string;
  subtype: string;
  /** Whether the kernel lets in other users than the one who mounts. */
  allowsOthers: boolean;
  /** Is told of each error of the adapter's own, once. The caller sees only EIO, and `err` does not explain it. */
  onAdapterError: ErrorListener;
}

/** A namespace, served on a folder. */
export class FuseMount {
  /** Resolves when the mount has ended and its last request is done, whoever ended it. */
  readonly ended: Promise<void>;
  readonly #options: MountOptions;
  readonly #bridge: Bridge;
  readonly #session: FuseSession;
  readonly #responder: Responder;
  readonly #watchers: KernelAdapter["watchers"];
  #drained: Promise<void> | undefined;

  constructor(namespace: Namespace, options: MountOptions) {
    this.#options = options;
    this.#bridge = loadBridge();
    const onError = onlyAdapterErrors(namespace, options.onAdapterError);
    this.#responder = new Responder(this.#bridge, () => this.#session, onError);
    const adapter = createKernelAdapter(namespace, options, this.#bridge, this.#responder, onError);
    this.#watchers = adapter.watchers;
    let closed = (): void => {};
    const connectionClosed = new Promise<void>((resolve) => {
      closed = resolve;
    });
    this.ended = connectionClosed.then(() => this.#drain()).then(() => adapter.releaseAll());
    try {
      this.#session = this.#bridge.mount(options.dir, formatMountOptions(options), { ...adapter, closed });
    } catch (cause) {
      throw new Error(explainFailure(options.dir, (cause as Error).message.trim()), { cause });
    }
  }

  /** Passes the change on to those who watch its files. */
  announce(change: FileChange): void {
    this.#watchers.noteChange(change);
  }

  /** Writes in flight get their replies first. Files that are still open fail from then on. */
  async unmount(): Promise<void> {
    await this.#drain();
    this.#bridge.close(this.#session, this.#options.isAttached());
    await this.ended;
  }

  #drain(): Promise<void> {
    this.#watchers.stop();
    this.#drained ??= this.#responder.stop();
    return this.#drained;
  }
}

/**
 * Leaves out the namespace's refusals, and repeats: abandoned work that fails also fails the clean-up that awaits it.
 */
function onlyAdapterErrors(namespace: Namespace, listener: ErrorListener): ErrorListener {
  const reported = new WeakSet<Error>();
  return (error) => {
    if (namespace.isRefusal(error)) return;
    if (error instanceof Error) {
      if (reported.has(error)) return;
      reported.add(error);
    }
    listener(error);
  };
}

/** What `mount -o` would take. */
function formatMountOptions({ source, subtype, allowsOthers }: MountOptions): string {
  const options = [`fsname=${source}`, `subtype=${subtype}`];
  if (allowsOthers) options.push("allow_other");
  return options.join(",");
}

function explainFailure(dir: string, reason: string): string {
  if (!existsSync("/dev/fuse")) {
    return '/dev/fuse is missing: run "modprobe fuse", or start the container with --device /dev/fuse --cap-add SYS_ADMIN';
  }
  // fusermount3 prints its own reasons, and leaves none here.
  const because = reason === "" ? "" : ` (${reason})`;
  return `cannot mount on ${dir}${because}: check that fuse3 is installed and that you may write to both /dev/fuse and the folder`;
}
