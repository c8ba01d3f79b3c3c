import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect, test } from "vitest";
import { maxLocksPerFile } from "../../src/fuse/lock-table.js";
import { type Mount, startMount, waitUntil } from "../support/mount.js";
import { holdWriteLock, waitsInKernel } from "../support/stalls.js";
import { journalShell, python } from "./scripts.js";

let mount: Mount;
const inJournal = journalShell(() => mount);

beforeAll(async () => {
  mount = await startMount();
});
afterAll(() => mount.stop());

/** `other(f)` runs f in a child process, on a descriptor of its own. */
const withOther = (body: string): string =>
  python(`
def opened(flags=os.O_RDWR | os.O_APPEND): return os.open("entries", flags)
def other(action):
    if os.fork() == 0: attempt(action, opened()); os._exit(0)
    os.wait()
NOW = fcntl.LOCK_EX | fcntl.LOCK_NB
${body}`);

test("random locks, unlocks and closes by three processes end as they do on a local disk", async () => {
  const printed = await inJournal(
    python(`
import multiprocessing, random
def serve(path, pipe):
    fds = [os.open(path, os.O_RDWR | os.O_APPEND) for _ in range(2)]
    for verb, which, kind, start, length in iter(pipe.recv, None):
        lock = struct.pack("hhqqi", [fcntl.F_RDLCK, fcntl.F_WRLCK, fcntl.F_UNLCK][kind], 0, start, length, 0)
        try:
            result = "ok"
            if verb == "close": os.close(fds[which]); fds[which] = os.open(path, os.O_RDWR | os.O_APPEND)
            if verb == "close a reader": os.close(os.open(path, os.O_RDONLY))
            if verb == "flock": fcntl.flock(fds[which], [fcntl.LOCK_SH, fcntl.LOCK_EX, fcntl.LOCK_UN][kind] | fcntl.LOCK_NB)
            if verb == "set": fcntl.fcntl(fds[which], fcntl.F_SETLK, lock)
            if verb == "ofd": fcntl.fcntl(fds[which], fcntl.F_OFD_SETLK, lock)
            if verb == "get" and kind < 2:
                result = struct.unpack("hhqqi", fcntl.fcntl(fds[which], fcntl.F_GETLK, lock))[0] == fcntl.F_UNLCK
        except OSError as error: result = errno.errorcode[error.errno]
        pipe.send(result)
def play(path):
    dice, pipes = random.Random(19), []
    for _ in range(3):
        ours, theirs = multiprocessing.Pipe()
        multiprocessing.get_context("fork").Process(target=serve, args=(path, theirs), daemon=True).start()
        pipes.append(ours)
    for _ in range(3000):
        verb = dice.choice(["close", "close a reader"] + ["flock", "set", "set", "ofd", "get"] * 3)
        pipe = dice.choice(pipes)
        pipe.send((verb, dice.randrange(2), dice.randrange(3), dice.randrange(20), dice.randrange(6)))
        yield pipe.recv()
local = os.environ["HOME_OF_TEST"] + "/local"
open(local, "w").close()
expected = list(play(local))
print(list(play("entries")) == expected, sorted(set(map(str, expected))))`).replace(
      "python3",
      "HOME_OF_TEST=$W python3",
    ),
  );
  expect(printed).toBe("True ['EAGAIN', 'False', 'True', 'ok']\n");
});

test("writers that take the lock, read the head and append never see the same head", async () => {
  const printed = await inJournal(`
    for writer in 1 2 3 4; do
      for turn in $(seq 10); do
        flock entries bash -c 'echo "{\\"type\\":\\"t\\",\\"saw\\":$(wc -l < entries)}" >> entries'
      done &
    done
    wait
    jq -s 'length, all(.summary.saw == .seq - 1)' entries`);
  expect(printed).toBe("40\ntrue\n");
});

test("a wait ends at its time limit with nothing held, and a lock ends with its killed holder", async () => {
  const printed = await inJournal(`
    mkfifo $W/held
    (exec 9< entries; flock 9; echo > $W/held; exec sleep 60) & holder=$!
    read -r < $W/held
    flock -w 0.1 entries true || echo "timed out"
    flock -s -n entries true || echo "not shared"
    flock -n head echo "another file"
    flock entries echo "after the kill" & disown $holder
    kill -9 $holder; wait
    flock -n entries echo "free"`);
  expect(printed).toBe("timed out\nnot shared\nanother file\nafter the kill\nfree\n");
});

test("F_GETLK names the holder and its joined range, and the far end of a file can be locked", async () => {
  const printed = await inJournal(
    withOther(`
def describe(fd):
    kind, _, start, length, pid = struct.unpack("hhqqi", fcntl.fcntl(fd, fcntl.F_GETLK, struct.pack("hhqqi", fcntl.F_WRLCK, 0, 0, 0, 0)))
    print(kind == fcntl.F_WRLCK, start, length, pid == os.getppid())
fd = opened()
fcntl.lockf(fd, NOW, 5, 10); fcntl.lockf(fd, NOW, 5, 15)
other(describe)
fcntl.lockf(fd, NOW, 1, 2**63 - 2)
other(lambda fd: fcntl.lockf(fd, NOW, 1, 2**63 - 2))
other(lambda fd: fcntl.lockf(fd, NOW, 1, 2**40))`),
  );
  expect(printed).toBe("True 10 10 True\nok\nEAGAIN\nok\n");
});

test("of two processes that would wait for each other, one is told, and the other then gets its lock", async () => {
  const printed = await inJournal(
    withOther(`
def cross(fd, byte):
    try: fcntl.lockf(fd, fcntl.LOCK_EX, 1, byte); os.write(1, b"ok\\n")
    except OSError as error: os.write(1, b"deadlock\\n" if error.errno == errno.EDEADLK else b"other\\n")
    os.close(fd)
ready, tell = os.pipe()
fd = opened(); fcntl.lockf(fd, NOW, 1, 0)
if os.fork() == 0:
    fcntl.lockf(fd, NOW, 1, 1); os.write(tell, b"x"); cross(fd, 0); os._exit(0)
os.read(ready, 1); cross(fd, 1); os.wait()`),
  );
  expect(printed).toBe("deadlock\nok\n");
});

test("a file takes only so many locks", async () => {
  const printed = await inJournal(
    withOther(`
fd = opened()
for byte in range(${maxLocksPerFile}): fcntl.lockf(fd, NOW, 1, 2 * byte)
attempt(fcntl.lockf, fd, NOW, 1, 100000)
os.close(fd)
other(lambda fd: fcntl.lockf(fd, NOW))`),
  );
  expect(printed).toBe("ENOLCK\nok\n");
});

test.each(["flock", "lockf"])("a killed writer's %s holds until its pending write is stored", async (call) => {
  await inJournal("true", call);
  const take = (how: string): string =>
    `import fcntl, os; fd = os.open("${mount.dir}/${call}/entries", os.O_RDWR | os.O_APPEND); fcntl.${call}(fd, ${how})`;
  const tryLock = () => mount.sh(`python3 -c '${take("fcntl.LOCK_EX | fcntl.LOCK_NB")}'`);
  const unlock = holdWriteLock(mount.home);
  try {
    const script = `${take("fcntl.LOCK_EX")}; print(flush=True); os.write(fd, b'{"type":"last"}')`;
    const writer = spawn("python3", ["-c", script]);
    await once(writer.stdout, "data");
    await waitUntil(() => waitsInKernel(writer, "entries"));
    // The daemon takes requests in order, so it has the write once this later one has been answered.
    await mount.sh("cat $J/help");
    writer.kill("SIGKILL");
    await once(writer, "exit");
    expect((await tryLock()).stderr).toContain("BlockingIOError");
  } finally {
    unlock();
  }
  const next = await mount.sh(`python3 -c '${take("fcntl.LOCK_EX")}' && jq -r .type $J/${call}/entries`);
  expect(next.stdout).toBe("last\n");
});
