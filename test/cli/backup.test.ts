import { describe, expect, inject, test } from "vitest";
import { newDatabaseOn } from "../../scripts/mariadb.js";
import { Ledger } from "../faults/ledger.js";
import { mountedOn, scratch } from "../faults/rigs.js";

/** A journal with an attachment, a large summary and a seal. */
const fill = `journal new --id j > /dev/null; echo attached > note.txt
  echo '{"type":"a"}' | journal append j --artifact @note.txt > /dev/null
  printf '{"type":"b","text":"%0100000d"}' 0 | journal append j > /dev/null; journal seal j > /dev/null`;
const readBack =
  "journal cat j --seq 1 --artifact note.txt; journal verify j --scope seals,artifacts,projection | cut -d' ' -f1";

test("backups of a busy store are private, say that they hold keys, and restore whole", async () => {
  const store = scratch();
  await store.sh(`${fill}; journal new --id busy`);
  await mountedOn(store);
  const ledger = new Ledger("busy").writeThrough(store.dir, 3);
  await ledger.progress();
  const made = await store.sh(
    "for n in 1 2 3; do journal admin backup $n.tar; done; stat -c %a 1.tar; tar -tvf 1.tar | cut -c-10 | uniq",
  );
  await ledger.audit(store);
  expect(made.stdout).toMatch(/"holds_keys":true,"artifacts":2,"failures":\[\]}\n600\n-rw-------\n$/);
  expect(made.stderr).toContain("1.tar holds the store's secret keys");

  const { stdout, stderr } = await store.sh(`for n in 1 2 3; do
      export JOURNAL_HOME=$PWD/home$n; journal admin restore $n.tar | jq -c '[.artifacts_verified, .failures]'; ${readBack}
      cmp <(journal cat busy) <(head -n $(journal cat busy | wc -l) $J/busy/entries); journal ctl busy close > /dev/null
      journal cat _system | jq -r .type | tail -n 1
    done`);
  expect([stdout, stderr]).toEqual(["[2,[]]\nattached\nok\nstore.restored\n".repeat(3), ""]);
});

test("artifacts from any folder, and retention's archives, come back in the new home", async () => {
  const { stdout, stderr } = await scratch().sh(`JOURNAL_ARTIFACTS=$PWD/elsewhere; export JOURNAL_ARTIFACTS; ${fill}
    journal new --id old --retention archive_after=1ms --retention delete_after=1ms > /dev/null; journal ctl old close > /dev/null
    journal admin gc > /dev/null; unset JOURNAL_ARTIFACTS; journal admin backup b.tar > /dev/null; rm -r elsewhere $JOURNAL_HOME
    journal admin restore b.tar > /dev/null; ${readBack}; ls $JOURNAL_HOME/archives/local`);
  expect(stdout, stderr).toBe("attached\nok\nold.tar\n");
});

test("without its keys, a backup restores beside them, and does not lower what they have signed", async () => {
  const { stdout, stderr } = await scratch().sh(`${fill}; journal admin backup b.tar --no-keys > /dev/null
    for key in $JOURNAL_HOME/keys/*.key_*; do grep -cF "$(cat $key)" b.tar; done | uniq
    JOURNAL_HOME=$PWD/bare journal admin restore b.tar | jq -c '[.journals, .artifacts_verified]'
    journal ctl j close > /dev/null; find $JOURNAL_HOME -mindepth 1 -maxdepth 1 ! -name keys -exec rm -r {} +
    journal admin restore b.tar | jq .artifacts_verified
    journal seal j; echo $?; journal admin accept j | jq -c '[.signed_seq, .seq]'; journal ctl j close > /dev/null; ${readBack}`);
  expect(stdout, stderr).toBe("0\n[1,0]\n2\n1\n[3,2]\nattached\nok\n");
  expect(stderr).toMatch(/secret keys are not here.*more was signed than this backup holds/s);
});

test("a key that replaces a lost one does not forget what that one signed, and a lost memory is on the record", async () => {
  const { stdout, stderr } = await scratch().sh(`journal new --id j > /dev/null; journal seal j > /dev/null
    journal admin backup b.tar > /dev/null; journal ctl j close > /dev/null; rm $JOURNAL_HOME/journal.db*
    journal admin restore b.tar > /dev/null; cp -a $JOURNAL_HOME copy
    rm $JOURNAL_HOME/keys/seal.*; journal admin keys replace > /dev/null; journal seal j; echo $?
    JOURNAL_HOME=copy; rm copy/keys/signed.db; journal cat _system | jq -r .type | tail -n 1`);
  expect([stdout, stderr]).toEqual(["1\nhistory.seeded\n", expect.stringMatching(/will not be signed.*knew nothing/s)]);
});

describe("a restore is refused, and leaves nothing,", () => {
  test.each([
    ["when a byte has changed", "printf x | dd of=b.tar bs=1 seek=30000 conv=notrunc", "do not match its SHA256SUMS"],
    ["when the file is cut short", "truncate -s 150000 b.tar", "cut short"],
    [
      "when the file is a journal's archive",
      "JOURNAL_HOME=$old journal export j > b.tar",
      "does not start with backup.json",
    ],
    [
      "when a name leads out of the home",
      "tar -xf b.tar backup.json; tar -cPf b.tar backup.json ../bin/journal",
      "it holds",
    ],
  ])("%s", async (_, spoil, message) => {
    const { stdout, stderr } = await scratch().sh(`${fill}; journal admin backup b.tar > /dev/null
      old=$JOURNAL_HOME; JOURNAL_HOME=$PWD/new; ${spoil}; journal admin restore b.tar; echo $?; ls -A new`);
    expect([stdout, stderr]).toEqual(["1\n", expect.stringContaining(message)]);
  });

  test("when a journal in it was damaged, unless that is allowed", async () => {
    const { stdout, stderr } = await scratch().sh(`${fill}; sed -i 's/"type":"a"/"type":"z"/' $JOURNAL_HOME/journal.db
      journal admin backup b.tar > /dev/null; JOURNAL_HOME=$PWD/new
      journal admin restore b.tar; echo $?; ls -A new; journal admin restore b.tar --allow-damaged | jq -r '.failures[0]'`);
    expect(stdout, stderr).toBe("1\njournal j: entry 1 does not match its hash\n");
  });

  test("when the home is not empty, or is still in use", async () => {
    const store = scratch();
    await mountedOn(store);
    const { stderr } = await store.sh(`journal admin backup b.tar 2> /dev/null; journal admin backup b.tar
      mkdir new; touch new/file; JOURNAL_HOME=new journal admin restore b.tar; rm -r $JOURNAL_HOME/*; journal admin restore b.tar`);
    expect(stderr).toMatch(/b.tar exists already.*\n.*needs an empty home.*\n.*is in use by process/);
  });
});

test("a backup says so when the store has lost an artifact, and refuses a store that is not there", async () => {
  const { stdout, stderr } = await scratch().sh(`journal admin backup b.tar; ${fill}
    find $JOURNAL_HOME/artifacts -type f -size -2 -delete; journal admin backup b.tar | jq -c '[.artifacts, (.failures | length)]'`);
  expect([stdout, stderr]).toEqual(["[1,1]\n", expect.stringMatching(/there is no store at.*lacks artifacts/s)]);
});

test("a MySQL database is dumped while in use, and restored, as the manual shows", async () => {
  const [from, to] = await Promise.all([1, 2].map(() => newDatabaseOn(inject("ownMariaDbUrl"))));
  const flagsOf = (url: URL) =>
    `--no-defaults -u${url.username} -h${url.hostname} -P${url.port} ${url.pathname.slice(1)}`;
  const store = scratch({ env: { JOURNAL_DB: from } });
  await store.sh(`journal admin keys init; ${fill}; journal new --id busy`);
  await mountedOn(store);
  const ledger = new Ledger("busy").writeThrough(store.dir, 3);
  await ledger.progress();
  await store.sh(`mariadb-dump ${flagsOf(new URL(from))} --single-transaction --hex-blob > dump.sql`);
  await ledger.progress();
  await ledger.audit(store);
  const { stdout, stderr } = await store.sh(`journal admin backup b.tar; journal seal busy > /dev/null
    mariadb ${flagsOf(new URL(to))} < dump.sql; JOURNAL_DB=${to}; ${readBack}
    journal seal busy; echo $?; journal admin accept --all | jq -r .journal_id; journal verify busy | cut -d' ' -f1`);
  expect(stdout, stderr).toBe("attached\nok\n1\nbusy\nok\n");
  expect(stderr).toContain("its own dump tool");
});

test.each([
  ["moved", "mv $JOURNAL_HOME away; cp -a away $JOURNAL_HOME"],
  ["deleted and made again", "rm -r $JOURNAL_HOME; journal new --id j"],
  ["given another database", "cp $JOURNAL_HOME/journal.db copy; mv copy $JOURNAL_HOME/journal.db"],
  ["cleared of its log", "rm $JOURNAL_HOME/journal.db-wal"],
])("a daemon whose home is %s refuses to write", async (_, replace) => {
  const store = scratch();
  await store.sh("journal new --id j");
  await mountedOn(store);
  const { stdout } = await store.sh(`exec 3>> $J/j/entries; sleep 1.2; echo '{"type":"a"}' >&3; ${replace} > /dev/null
    echo '{"type":"b"}' >&3; echo $?; mkdir $J/k; echo $?; tail -n 1 $J/err | grep -c 'restart this daemon'`);
  expect(stdout).toBe("1\n1\n1\n");
});
