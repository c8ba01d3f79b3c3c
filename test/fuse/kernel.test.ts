import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Mount, startMount, waitUntil } from "../support/mount.js";
import { holdWriteLock, waitsInKernel } from "../support/stalls.js";
import { journalShell, python } from "./scripts.js";

let mount: Mount;
const inJournal = journalShell(() => mount);

beforeAll(async () => {
  mount = await startMount();
});
afterAll(() => mount.stop());

describe("flush", () => {
  test("an unfinished record fails close only for the process that began it, and its bytes are kept", async () => {
    const printed = await inJournal(`${python(`
fd = os.open("entries", os.O_WRONLY | os.O_APPEND)
os.write(fd, b'{"type":')
if os.fork() == 0:
    attempt(os.close, fd); sys.stdout.flush(); os._exit(0)
os.wait()
attempt(os.close, os.dup(fd))
os.write(fd, b'"kept"}')
attempt(os.close, fd)`)}
      jq -r .type entries`);
    expect(printed).toBe("ok\nEINVAL\nok\nkept\n");
  });

  test("release drops an unfinished record, and says so in err and in the log", async () => {
    await inJournal(`printf '{"type":"a"}\\n{"type":' >> entries`, "dropped");
    const lastRefusal = async () => (await mount.sh("tail -n 1 $J/err")).stdout;
    await expect.poll(lastRefusal).toMatch(/"path":"\/dropped\/entries","line":2,.*ended inside a record/);
    await expect.poll(() => mount.log()).toMatch(/dropped\/entries.*ended inside a record/);
  });
});

describe("signals", () => {
  test.each(["SIGINT", "SIGKILL"] as const)("%s ends a reader that waits on follow", async (signal) => {
    await inJournal("true", signal);
    const reader = spawn("cat", [join(mount.dir, signal, "follow")]);
    await waitUntil(() => waitsInKernel(reader, "follow"));
    reader.kill(signal);
    expect(await once(reader, "exit")).toEqual([null, signal]);
  });

  test("a follower loses nothing to a signal that it handles", async () => {
    const printed = await inJournal(
      python(`
def append(*_):
    with open("entries", "a") as entries: entries.write('{"type":"woken"}')
signal.signal(signal.SIGALRM, append)
signal.setitimer(signal.ITIMER_REAL, 0.1)
print(b'"type":"woken"' in os.read(os.open("follow", os.O_RDONLY), 65536))`),
    );
    expect(printed).toBe("True\n");
  });

  test("a pending write outlasts signals, stalls no reader, and is stored once", async () => {
    await inJournal(`echo '{"type":"first"}' >> entries`, "pending");
    const unlock = holdWriteLock(mount.home);
    // Python writes again after EINTR, so an interrupted write would show as a second entry.
    const script = `import os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
fd = os.open("${mount.dir}/pending/entries", os.O_WRONLY | os.O_APPEND)
signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
os.write(fd, b'{"type":"second"}')
signal.setitimer(signal.ITIMER_REAL, 0)`;
    const writer = spawn("python3", ["-c", script]);
    const exited = once(writer, "exit");
    try {
      await waitUntil(() => waitsInKernel(writer, "entries"));
      await sleep(100);
      expect((await mount.sh("tac $J/pending/entries | jq -r .type")).stdout).toBe("first\n");
      expect(writer.exitCode).toBeNull();
    } finally {
      unlock();
    }
    expect(await exited).toEqual([0, null]);
    expect((await mount.sh("jq -r .type $J/pending/entries")).stdout).toBe("first\nsecond\n");
  });
});

describe("entries", () => {
  test("without O_APPEND, a write below the size at open is refused and any other appends", async () => {
    const printed = await inJournal(`echo '{"type":"a"}' >> entries\n${python(`
fd = os.open("entries", os.O_RDWR)
size = os.fstat(fd).st_size
attempt(os.pwrite, fd, b'{"type":"x"}', 0)
attempt(os.pwrite, fd, b'{"type":"x"}', size - 1)
attempt(os.pwrite, fd, b'{"type":"b"}', size)
attempt(os.pwrite, fd, b'not json', size)
attempt(os.pwrite, fd, b'{"type":"c"}', size)
attempt(os.pwrite, fd, b'{"type":"d"}', size + 10**9)
attempt(os.ftruncate, fd, 0)`)}
      jq -j .type entries; test $(stat -c %s entries) = $(cat entries | wc -c)`);
    expect(printed).toBe("EPERM\nEPERM\nok\nEINVAL\nok\nok\nEPERM\nabcd");
  });

  test("the inode number is the same in every open, stat and listing", async () => {
    const printed = await inJournal(
      python(`
numbers = {os.fstat(os.open("entries", os.O_RDONLY)).st_ino for _ in range(3)} | {os.stat("entries").st_ino}
numbers |= {entry.inode() for entry in os.scandir() if entry.name == "entries"}
print(len(numbers), os.stat("head").st_ino in numbers)`),
    );
    expect(printed).toBe("1 False\n");
  });

  test("one write of several megabytes is stored whole and in order", async () => {
    const printed = await inJournal(`${python(`
data = b"".join(b'{"type":"n","n":%d,"pad":"%s"}\\n' % (n, b"x" * 1000) for n in range(3000))
print(os.write(os.open("entries", os.O_WRONLY | os.O_APPEND), data) == len(data))`)}
      jq .summary.n entries | cmp - <(seq 0 2999)`);
    expect(printed).toBe("True\n");
  });
});

describe("attributes", () => {
  test("small files report their true size, so Node's copyFile copies them whole", async () => {
    const printed = await inJournal(`echo bad 2>/dev/null > ctl
      for file in head genesis ctl ../err ../help; do
        node -e 'fs.copyFileSync(...process.argv.slice(1))' $file $W/copy
        cat $file | cmp - $W/copy && test -s $W/copy && test $(stat -c %s $file) = $(wc -c < $W/copy) && echo same
        rm -f $W/copy
      done`);
    expect(printed).toBe("same\n".repeat(5));
  });

  test("touch and a chown that changes nothing succeed, and every other change is not permitted", async () => {
    const printed = await inJournal(`touch entries head . && chown $(id -u):$(id -g) entries || exit\n${python(`
attempt(os.chown, "entries", os.getuid() + 1, -1)
attempt(os.chmod, "entries", 0o600)
attempt(os.open, "head", os.O_WRONLY)
attempt(os.open, "new", os.O_WRONLY | os.O_CREAT)
attempt(os.mkdir, "sub")
attempt(os.mkfifo, "pipe")
attempt(os.symlink, "entries", "soft")
attempt(os.link, "entries", "hard")
attempt(os.rmdir, os.getcwd())`)}
      test -w entries && test ! -w head && test ! -x head`);
    expect(printed).toBe("EPERM\n".repeat(9));
  });
});

describe("control files", () => {
  test("bash reads an answer line by line, although it reads ahead and seeks back", async () => {
    const printed = await inJournal(`for n in 1 2 3; do echo '{"type":"stepwise"}' >> entries; done
      exec {q}<>../index; echo type=stepwise >&$q
      while read -r line <&$q; do jq -j .seq <<< "$line"; done`);
    expect(printed).toBe("321");
  });

  test("Python's buffered r+ file can use clone", async () => {
    const printed = await inJournal(
      python(`
with open("../clone", "r+") as clone:
    clone.write('{"journal_id":"from-python"}'); clone.flush()
    print(clone.readline(), end="")`),
    );
    expect(printed).toBe("from-python\n");
  });
});

test("a listing longer than one kernel reply names each journal once", async () => {
  const printed = await inJournal("cd ..; mkdir $(seq -f 'many-%055g' 1100); ls | grep ^many | uniq -u | wc -l");
  expect(printed).toBe("1100\n");
});

test("the daemon's children cannot inherit /dev/fuse", () => {
  const closeOnExec = 0o2000000;
  const devices = readdirSync(`/proc/${mount.pid}/fd`)
    .filter((fd) => readlinkSync(`/proc/${mount.pid}/fd/${fd}`) === "/dev/fuse")
    .map((fd) => /flags:\s+(\d+)/.exec(readFileSync(`/proc/${mount.pid}/fdinfo/${fd}`, "utf8"))?.[1] ?? "");
  expect(devices.map((flags) => Number.parseInt(flags, 8) & closeOnExec)).toEqual([closeOnExec]);
});
