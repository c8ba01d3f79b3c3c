const opening = /-----BEGIN [A-Z0-9 ]{0,30}(?:PRIVATE KEY|Static key V1)|Private-Lines: \d/;
const closing = /-----END |Private-MAC/;
/** A full line of the key, perhaps after a logger's prefix. */
const fullLine = /[A-Za-z0-9+/]{32}/;
/** A header, or the empty line after the headers. */
const headerLine = /\b(?:Proc-Type|DEK-Info|Version|Comment): |^\s*$/;
/** The key's last line, which may be short. */
const lastLine = /^\s*[A-Za-z0-9+/]+\s*$|[A-Za-z0-9+/]={1,2}(?![^\s"\\])/;
const maxKeyBytes = 32 * 1024;

/** Keeps the lines of a private key together, since redaction knows them only by the marker before them. */
export class KeyLines {
  #lines: string[] = [];
  #heldBytes = 0;
  #lastText = "";

  get heldBytes(): number {
    return this.#heldBytes;
  }

  get isComplete(): boolean {
    return this.#heldBytes > maxKeyBytes || closing.test(this.#lastText);
  }

  /** Only a line that could be a key's does, so a marker with no key after it holds up no other line. */
  isContinuedBy(line: Buffer): boolean {
    if (this.#heldBytes === 0 || line.length > maxKeyBytes) return false;
    const text = readable(line);
    if (closing.test(text) || fullLine.test(text) || headerLine.test(text)) return true;
    return lastLine.test(text) && fullLine.test(this.#lastText);
  }

  /** Holds the line if a key is under way, or begins in it and does not end there. Says whether it did. */
  take(line: Buffer): boolean {
    if (this.#heldBytes === 0) {
      const text = line.length > maxKeyBytes ? "" : readable(line);
      const markerAt = text.search(opening);
      if (markerAt < 0 || closing.test(text.slice(markerAt))) return false;
    }
    this.#lines.push(line.toString("latin1"));
    this.#lastText = readable(line);
    this.#heldBytes += line.length + 1;
    return true;
  }

  /** Gives up the lines that it holds, joined. */
  end(): Buffer | undefined {
    if (this.#heldBytes === 0) return undefined;
    const lines = Buffer.from(this.#lines.join("\n"), "latin1");
    this.#lines = [];
    this.#heldBytes = 0;
    return lines;
  }
}

/** The zero bytes are those of UTF-16. */
function readable(line: Buffer): string {
  return line.toString("latin1").replaceAll("\0", "");
}
