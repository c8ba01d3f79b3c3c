import { afterAll, beforeAll, expect, test } from "vitest";
import { type Mount, startMount } from "../support/mount.js";
import { journalShell, python } from "./scripts.js";

let mount: Mount;
const inJournal = journalShell(() => mount);

beforeAll(async () => {
  mount = await startMount();
});
afterAll(() => mount.stop());

test("a shared or private mapping of each stored file holds the bytes that a read gives", async () => {
  const printed = await inJournal(`
    seq 5000 | sed 's/.*/{"type":"t","n":&}/' >> entries
    jq -n '{type: "big", text: ("x" * 200000)}' >> entries
    echo seal > ctl
    ${python(`
for name in ["entries", "follow", "head", "genesis", "seals", "artifacts/5001/summary"]:
    expected = open(name.replace("follow", "entries"), "rb").read()
    with open(name, "rb") as file:
        mapped = [mmap.mmap(file.fileno(), 0, flags, mmap.PROT_READ)[:] for flags in (mmap.MAP_SHARED, mmap.MAP_PRIVATE)]
    print(len(expected) > 0 and mapped == [expected] * 2)`)}`);
  expect(printed).toBe("True\n".repeat(6));
});

test("a mapping outlasts appends, and needs no stat before it", async () => {
  const printed = await inJournal(
    python(`
import ctypes
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t] + [ctypes.c_int] * 3 + [ctypes.c_long]
def append():
    with open("entries", "a") as file: file.write('{"type":"t"}')
append()
fd = os.open("entries", os.O_RDONLY)
size = len(os.pread(fd, 100000, 0))
address = libc.mmap(None, size, mmap.PROT_READ, mmap.MAP_SHARED, fd, 0)
first = ctypes.string_at(address, size)
append()
whole = open("entries", "rb").read()
print(first == ctypes.string_at(address, size) == whole[:size], mmap.mmap(fd, 0, access=mmap.ACCESS_READ)[:] == whole)`),
  );
  expect(printed).toBe("True True\n");
});

test("what is changed through a mapping is refused, stored nowhere and shown to nobody else", async () => {
  const printed = await inJournal(`
    echo '{"type":"t"}' >> entries; before=$(cat entries)
    ${python(`
fd = os.open("entries", os.O_RDWR | os.O_APPEND)
mapped = mmap.mmap(fd, 0)
mapped[:] = b'{"type":"forged"}'.ljust(len(mapped))
attempt(mapped.flush)
mapped.close(); os.close(fd)
print(b"forged" in mmap.mmap(os.open("entries", os.O_RDONLY), 0, access=mmap.ACCESS_READ)[:])`)}
    test "$(cat entries)" = "$before"`);
  expect(printed).toBe("EPERM\nFalse\n");
});

test("the refusal of a change through a mapping does not reach the next writer", async () => {
  const printed = await inJournal(`
    echo '{"type":"t"}' >> entries
    ${python(`
import ctypes
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t] + [ctypes.c_int] * 3 + [ctypes.c_long]
fd = os.open("entries", os.O_RDWR)
address = libc.mmap(None, 10, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, fd, 0)
os.close(fd)
ctypes.memset(address, 32, 1)
libc.munmap(ctypes.c_void_p(address), ctypes.c_size_t(10))
fd = os.open("entries", os.O_WRONLY | os.O_APPEND)
os.write(fd, b'{"type":"t"}')
attempt(os.close, fd)`)}`);
  expect(printed).toBe("ok\n");
});
