-- Bytes, once for each tenant and hash. `binding` is a keyed tag that ties the blob to them.
create table journal_artifacts (
  tenant_id     text    not null,
  artifact_hash text    not null,
  size_bytes    integer not null,
  storage_type  text    not null,
  blob_id       text    not null,
  key_id        text    not null,
  binding       text    not null,
  created_at    integer not null,
  primary key (tenant_id, artifact_hash)
);

-- Who has shown that they hold the bytes, and so may attach them. `waiting_since` is null once they have.
create table journal_artifact_uploads (
  tenant_id     text    not null,
  artifact_hash text    not null,
  writer        text    not null,
  size_bytes    integer not null,
  waiting_since integer,
  primary key (tenant_id, artifact_hash, writer)
) without rowid;
create index uploads_waiting on journal_artifact_uploads (waiting_since) where waiting_since is not null;

create table journal_entry_artifacts (
  journal_key   integer not null,
  seq           integer not null,
  name          text    not null,
  artifact_hash text    not null,
  content_type  text,
  size_bytes    integer not null,
  primary key (journal_key, seq, name)
) without rowid;
create index attachments_by_hash on journal_entry_artifacts (artifact_hash, journal_key);

-- Blobs that no artifact owns: being written or, with a `started_at` of 0, to be deleted.
create table journal_loose_blobs (
  blob_id      text    not null primary key,
  storage_type text    not null,
  started_at   integer not null
) without rowid;

create table journal_blob_parts (
  blob_id text    not null,
  part    integer not null,
  bytes   blob    not null,
  primary key (blob_id, part)
);
