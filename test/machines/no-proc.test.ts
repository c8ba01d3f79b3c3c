// As on macOS, there is no /proc, no /sys and no FUSE.
import { expect, test } from "vitest";
import { freePort } from "../../scripts/mariadb.js";
import { parseLines } from "../namespace/mounted/mounts.js";
import { shOnMachine } from "./machine.js";

const coverProc = "mount --bind /dev/null /dev/fuse; mount -t tmpfs tmpfs /sys; mount -t tmpfs tmpfs /proc";
const options = { timeout: 120_000 };

async function outputOf(script: string, env = {}): Promise<string> {
  const prelude = `set -eo pipefail; trap 'echo "failed: $BASH_COMMAND" >&2' ERR; trap 'kill $(jobs -p) 2> /dev/null || :' EXIT\n`;
  const { code, stdout, stderr } = await shOnMachine(coverProc, "root", prelude + script, env);
  expect(code, stderr).toBe(0);
  return stdout;
}

test("the verbs that write, read, prove and look after the store work", options, async () => {
  const output = await outputOf(`unset JOURNAL_HOME XDG_DATA_HOME
    journal new --id a; journal status | grep -o '(absent)'
    echo attached > file; echo '{"type":"t","text":"needle"}' | journal append a --artifact out=@file > /dev/null
    journal cat a --seq 1 --artifact out; journal find -t t | wc -l; journal grep needle | grep -c needle
    { journal ctl a label k=v; journal seal a; journal checkpoint; journal hooks claude; journal ls; journal show a
      journal prove a 1 > proof; journal export a > a.tar; journal verify a --scope artifacts; journal verify --all
      journal admin keys rotate artifact; journal admin rebuild; journal admin gc; journal admin backup store.tar
      journal admin keys public > public.pem; journal witness --print-key; journal admin delete a
      JOURNAL_HOME=restored journal admin restore store.tar
      JOURNAL_HOME=imported journal admin import a.tar --public-key public.pem; } > /dev/null
    for home in restored imported; do JOURNAL_HOME=$home journal cat a --seq 1 --artifact out; done`);
  expect(output).toBe("a\n(absent)\nattached\n1\n1\nattached\nattached\n");
});

test("the server, the viewer and the witness answer", options, async () => {
  const env = {
    SERVE: `127.0.0.1:${await freePort()}`,
    WITNESS: `127.0.0.1:${await freePort()}`,
  };
  const output = await outputOf(
    `token=$(journal token create --permission admin); journal new --id a > /dev/null; key=$(journal checkpoint --key)
    journal serve --listen $SERVE >&2 & journal ui > ../address & journal witness --listen $WITNESS --log "$key" >&2 &
    get() { until curl -s -o ../body "$@"; do sleep 0.1; done; curl -sL -c ../cookies -o ../body -w '%{http_code}\\n' "$@"; }
    get $SERVE/healthz; get -H "authorization: Bearer $token" $SERVE/metrics
    until [ -s ../address ]; do sleep 0.1; done; get "$(cat ../address)"
    get $WITNESS/add-checkpoint -d nonsense
    JOURNAL_SERVER=http://$SERVE JOURNAL_TOKEN=$token journal run --id remote -- true; journal cat remote | wc -l`,
    env,
  );
  expect(output).toBe("200\n200\n200\n400\n3\n");
});

test("mounting and tracing say what they need, and leave nothing", options, async () => {
  const output = await outputOf(`for words in 'mount mnt' 'mount mnt --detach' 'unmount mnt' 'run --trace -- true'; do
    journal $words 2>&1 || echo "exit $?"; done; ls`);
  expect(output).toMatch(/^(journal: mounting needs Linux.*\nexit 1\n){3}journal: --trace needs Linux.*\nexit 1\n$/);
});

test("a run records its command, its changes and its appends, and says what it lacks", options, async () => {
  const child = `echo new > file; echo kept >&3; echo $JOURNAL_MOUNT > ../mount
    echo '{"type":"mine"}' | journal append $JOURNAL_ID > /dev/null
    journal cat $JOURNAL_ID 2> /dev/null || echo may not read
    { mkdir -p $JOURNAL_MOUNT/$JOURNAL_ID; echo '{"type":"lost"}' >> $JOURNAL_MOUNT/$JOURNAL_ID/entries; } 2> /dev/null || echo no files
    exit 3`;
  const output = await outputOf(
    `echo old > file; journal run --id r -- sh -c "$child" 3> ../given 2> ../said || echo "exit $?"
    cat ../given; grep -c 'not confined.*no /proc\\|nothing can be mounted' ../said; journal diff r | grep '^[-+][a-z]'
    journal cat r | jq -r 'select(.type == "mine") | .source'; journal cat r --seq 1 | jq -c '.summary | [.confined, .processes_seen]'
    journal verify r --json | jq .head_sealed; ls $JOURNAL_HOME/runs; test ! -e "$(sed 's,/runs/.*,,' ../mount)"`,
    { child },
  );
  expect(output).toBe("may not read\nno files\nexit 3\nkept\n2\n-old\n+new\nself_reported\n[false,false]\ntrue\n");
});

test("a run passes signals on, and only one that was killed is closed as interrupted", options, async () => {
  const output = await outputOf(`start() { journal run --id $1 -- sh -c "echo \\$\\$ > ../$1; exec sleep 60" &
      until [ -s ../$1 ]; do sleep 0.05; done; }
    start live; live=$!; start killed; kill -9 $! $(cat ../killed); wait $! || :
    journal admin gc | jq .interrupted_runs; kill $live; wait $live || echo "exit $?"
    for id in live killed; do journal cat $id | jq -r .type | sed -n 2p; done`);
  expect(output).toBe("1\nexit 143\nrun.completed\nrun.interrupted\n");
});

test("output that comes late is recorded, and a process that keeps the output is noted", options, async () => {
  const child = `echo '{"type":"turn.started"}'; (sleep 0.3; echo '{"type":"turn.completed","usage":{}}') & sleep 4 2> /dev/null &`;
  const output = await outputOf(
    `journal run --id r --ingest codex-exec -- sh -c "$child" | wc -l; journal cat r | jq -r .type | grep -c cut_off`,
    { child },
  );
  expect(output).toBe("2\n1\n");
});

test("the MCP gateway records a call", options, async () => {
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "look", arguments: {} } };
  const reply = { jsonrpc: "2.0", id: 1, result: { content: [] } };
  const output = await outputOf(
    `echo "$request" | journal run --id r --mcp -- sh -c 'cat > /dev/null; echo "$reply"'; journal cat r`,
    { request: JSON.stringify(request), reply: JSON.stringify(reply) },
  );
  const [passedOn, ...entries] = parseLines(output);
  expect(passedOn).toEqual(reply);
  expect(entries.map(({ type }) => type)).toEqual(expect.arrayContaining(["tool.call.started", "tool.call.completed"]));
});

test("a run works with a /proc that shows only processes", options, async () => {
  const script = "journal run --id r -- true && journal verify r --json | jq .head_sealed";
  const { stdout, stderr } = await shOnMachine("mount -t proc -o subset=pid proc /proc", "root", script);
  expect(stdout, stderr).toBe("true\n");
});
