import assert from "node:assert/strict";
import { interfaces } from "./interfaces.js";
import { checkStored, type Rig, startRig } from "./rig.js";
import { type Row, secondsOf, type Workload } from "./row.js";
import { sampleLine } from "./sample-entry.js";

const linesOf = (count: number): string[] => Array.from({ length: count }, (_, n) => sampleLine(n));

/** Gives the new journal's id, and the seconds that its entries took over HTTP. */
async function fillOverHttp(rig: Rig, count: number): Promise<{ id: string; seconds: number }> {
  const { journal_id: id } = await rig.client.createJournal({});
  return { id, seconds: await secondsOf(await interfaces.HTTP(rig).write(id, linesOf(count))) };
}

async function startReading(count: number): Promise<Workload> {
  const rig = await startRig("MariaDB");
  const { id } = await fillOverHttp(rig, count);
  const timeGet = (path: string, ...headers: string[]): Promise<number> =>
    secondsOf(() => rig.load.sendInTurn([rig.load.request("GET", path, "", ...headers)]));
  return {
    daemonPid: rig.served.server.pid,
    run: () => timeGet(`/dav/${id}/entries`),
    runBaseline: () => timeGet(`/v1/journals/${id}/entries`, "range: bytes=0-"),
    stop: rig.stop,
  };
}

async function startWriting(count: number): Promise<Workload> {
  const rig = await startRig("MariaDB");
  const { JOURNAL_SERVER: server, JOURNAL_TOKEN: token } = rig.clientEnv;
  const upload = { method: "PUT", headers: { authorization: `Bearer ${token}` }, body: linesOf(count).join("") };
  return {
    daemonPid: rig.served.server.pid,
    async run() {
      const { journal_id: id } = await rig.client.createJournal({});
      const seconds = await secondsOf(async () => assert.ok((await fetch(`${server}/dav/${id}/entries`, upload)).ok));
      await checkStored(rig, id, count);
      return seconds;
    },
    runBaseline: async () => (await fillOverHttp(rig, count)).seconds,
    stop: rig.stop,
  };
}

export const davRows: Row[] = [
  {
    name: "dav-read",
    work: "WebDAV GET of entries, against the same bytes over HTTP",
    target: 0.5,
    yardstick: "base",
    entries: 60_000,
    start: startReading,
  },
  {
    name: "dav-put",
    work: "one WebDAV PUT of new lines, against 500 a request over HTTP",
    yardstick: "base",
    entries: 10_000,
    start: startWriting,
  },
];
