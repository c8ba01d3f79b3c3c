import { type Snapshot, SnapshotFile } from "./snapshot-file.js";

const text = `This folder holds journals: append-only, hash-chained records of what agents and
workflows did. The examples run from inside it.

  mkdir demo
  echo '{"type":"note","summary":{"text":"hello"}}' >> demo/entries
  cat demo/entries

clone       Write a JSON object (kind, title, actor, meta, journal_id), then read the
            new journal's id from the same descriptor. Later writes are ctl commands.

              exec {fd}<>clone
              echo '{"kind":"agent","title":"fix auth"}' >&$fd; read -r id <&$fd

index       Read: one JSON line for each journal, newest first.
            Write a query, then read its matches from the same descriptor. A query is
            a JSON object or a line of name=value words: type, status, subject, actor,
            kind, meta, journal_id, journal_actor, correlation_id, since, until, limit,
            include=entry.

              exec {q}<>index
              echo 'type=note since=1h' >&$q; cat <&$q

err         Read: why your latest operations were refused, one JSON line each.

ID/         mkdir creates a journal. An id has up to 64 letters, digits, _ . and -
ID/entries  Read: the entries, one JSON line each, exactly as they were hashed.
            Append JSON objects with >>. Each needs a "type", and may have "status",
            "subjects" (such as ["file:src/a.ts"]) and "summary". A write that returns
            is on disk. A bad record fails its write, and those before it are kept.
ID/follow   Read: like entries, but waits for more until the journal is closed.
            ls does not show it.
ID/head     Read: the last seq, its hash, and whether it is sealed or closed.
ID/seals    Read: the signatures on the chain, one JSON line each.
ID/artifacts/SEQ/NAME
            Read: a file attached to an entry. A summary over 64 KiB is kept as "summary".
ID/ingest/FORMAT
            Append an agent's own events, such as a hook's input. ls shows the formats.
ID/ingest/log
            Point a logger here. Each line, JSON or text, is an entry; none is refused.
ID/genesis  Read: the document whose hash begins the chain.
ID/ctl      Read: the id. Write: seal, close, label key=value, or unlabel key=value.

A mount with --spool shows an entry only once its server has it; head counts what waits.
Over WebDAV there is no clone, index or follow, and a write is stored only at its upload.

Nothing here can be overwritten, renamed or removed. To check a journal's chain:

  journal verify ID
`;

export class HelpFile extends SnapshotFile {
  protected async snapshot(): Promise<Snapshot> {
    return { text, modifiedMs: this.context.mount.startedAtMs };
  }
}
