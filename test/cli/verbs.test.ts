import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseLines, run } from "../namespace/mounted/mounts.js";
import { createWorkspace, startMount } from "../support/mount.js";
import { startServed } from "../support/server-process.js";

const noStore = { JOURNAL_HOME: "/dev/null/none" };
const backends = {
  store: async () => [createWorkspace()],
  async server() {
    const served = await startServed();
    return [createWorkspace({ env: { ...served.clientEnv, ...noStore } }), served];
  },
  async mount() {
    const mount = await startMount();
    return [createWorkspace({ env: { JOURNAL_MOUNT: mount.dir, ...noStore } }), mount];
  },
};

describe.each(Object.keys(backends))("the verbs through the %s", (name) => {
  let opened = [];
  const sh = (script) => run(opened[0], `id=$(journal new)\n${script}`);
  const failing = (script, input?) => opened[0].sh(`id=$(journal new)\n${script}`, { input });
  beforeAll(async () => {
    opened = await backends[name]();
  });
  afterAll(() => Promise.all(opened.map((each) => each.stop())));

  test("create, append, read, find, label, close and verify", async () => {
    const output = await sh(`
      journal new --id shop -k Build -m repo=a -m repo=b --title $'tab\\there' --json | jq -c '[.kind, (.labels | length)]'
      printf '\\xef\\xbb\\xbf{"n":1.0}\\r\\n\\r\\n{"type":"own","subjects":["tool:x"]}' | journal append shop -t note -s file:/a | jq -c '[.first_seq, .count]'
      journal cat shop --limit 1 | grep -o '"summary":{"n":1.0}'
      journal cat shop --after 1 | jq -c '[.type, .subjects]'
      journal find -s file:/a --since 1h | cut -f1-3
      journal find -s file:/a --entries --cursor "$(journal find -s file:/a --limit 1 --json | jq -r .cursor)" | jq .seq
      journal ctl shop label note=two words
      journal find -m 'note=two words' | cut -f1,2,4
      journal ctl shop close
      journal verify shop | cut -d' ' -f1-3
      journal status | grep -o 'using  [a-zA-Z]* [a-z]*'`);
    expect(output.split("\n")).toEqual([
      '["build",2]',
      "[1,2]",
      '"summary":{"n":1.0}',
      '["own",["file:/a","tool:x"]]',
      "shop\t2\town",
      "shop\t1\tnote",
      "1",
      "shop\tbuild\ttab\\there",
      "ok journal=shop entries=4",
      `using  ${name === "store" ? "SQLite at" : `the ${name}`}`,
      "",
    ]);
  });

  test("each run has a key of its own, and a given key makes a rerun add nothing, however the input arrives", async () => {
    const results = parseLines(
      await sh(`
        seq 1200 | jq -c '{type: "n", n: .}' > in
        journal append $id --idempotency-key K < in
        (head -c 5000 in; sleep 0.2; tail -c +5001 in) | journal append $id --idempotency-key K
        jq -s . in | journal append $id --json-array --idempotency-key K
        for _ in 1 2; do head -n 1 in | journal append $id; done
        journal cat $id | jq -s length`),
    );
    expect(results).toMatchObject([
      { append_id: "K", count: 1200, idempotent: false },
      { last_seq: 1200, idempotent: true },
      { last_seq: 1200, idempotent: true },
      { first_seq: 1201 },
      { first_seq: 1202 },
      1202,
    ]);
  });

  test.each([
    ['{"type":"a"}\n\n{"typo":1}\n{"type":"c"}\n', "", /line 3: type is missing.*\(entries stored before that: 1\)/],
    ['{"type":"a"}\n{"type":', "", "line 2: the input ended inside a record"],
    ['[{"type":"a"},', "--json-array", "ended before the array did (entries stored before that: 1)"],
    ['{"type":"a"}\n{"type":"b","source":"gateway_observed"}', "", "line 2: the entry claims source gateway_observed"],
  ])("bad input %j names its line and keeps what came before", async (input, flags, message) => {
    const { stdout, stderr } = await failing(`journal append $id ${flags}; echo $?; journal cat $id | wc -l`, input);
    expect(stderr).toMatch(message);
    expect(stdout).toBe("1\n1\n");
  });

  test("cat -f gets entries from a slow pipe at once, and ends at the close", async () => {
    const output = await sh(`
      journal cat $id -f > seen & follower=$!
      (echo '{"type":"a"}'; until [ -s seen ]; do sleep 0.05; done; echo '{"type":"b"}') | journal append $id > /dev/null
      journal ctl $id close; wait $follower; jq -r .type seen`);
    expect(output).toBe("a\nb\njournal.control.close\n");
  });

  test("a reader that leaves early ends cat quietly, and a terminal gets no control codes", async () => {
    const { stdout, stderr } = await failing(`
      seq 3000 | jq -c '{type: "n", text: "\\u001b[2J\\u009b\\u202e"}' | journal append $id > /dev/null
      journal cat $id | head -n 1 | jq -r .seq; echo "\${PIPESTATUS[0]}"
      script -qec "journal cat $id --raw --limit 1" /dev/null | grep -o '"text":"[^"]*"'`);
    expect({ stdout, stderr }).toEqual({ stdout: '1\n0\n"text":"\\u001b[2J\\u009b\\u202e"\n', stderr: "" });
  });

  test("a refusal exits 1 and says where it looked; bad usage exits 2", async () => {
    const { stdout, stderr } = await failing("journal cat nope; echo $?; journal cat $id --limit x; echo $?");
    expect(stdout).toBe("1\n2\n");
    expect(stderr).toMatch(/no journal "nope" \(using /);
  });
});
