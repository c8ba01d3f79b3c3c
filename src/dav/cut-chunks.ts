import { Pacer } from "../core/pacer.js";

interface Cutter<Cut> {
  push(chunk: Buffer): Cut;
  end(): Cut;
}

/** What `cutter` makes of each chunk and of their end, with pauses for the server's other work. */
export async function* cutChunks<Cut>(chunks: readonly Buffer[], cutter: Cutter<Cut>): AsyncGenerator<Cut> {
  const pacer = new Pacer();
  for (const chunk of chunks) {
    yield cutter.push(chunk);
    if (pacer.isDue) await pacer.pause();
  }
  yield cutter.end();
}
