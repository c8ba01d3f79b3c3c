// Appends numbered entries to a file until its input ends, and prints how each write ended. It is a process of its
// own because a process with a write pending on a mount cannot start children.
import { open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

const [path, by, pauseMs] = process.argv.slice(2);
let file;
process.stdin.resume();
for (let n = 0; !process.stdin.readableEnded; ) {
  try {
    file ??= await open(path, "a");
    // Now and then an entry without a type, so that there are refusals to look for.
    const entry = { type: n % 50 === 49 ? undefined : "note", by, n: n++, subjects: [`writer:${by}`] };
    await file.write(`${JSON.stringify(entry)}\n`);
    console.log("ok");
    if (pauseMs > 0) await sleep(Number(pauseMs));
  } catch (error) {
    if (file) console.log(error.code);
    await file?.close().catch(() => {});
    file = undefined;
    await sleep(5);
  }
}
