-- Times are milliseconds since the epoch. Rows name their journal by a small integer, which keeps indexes lean.

create table journals (
  journal_key  integer primary key,
  tenant_id    text    not null,
  journal_id   text    not null,
  head_seq     integer not null,
  head_hash    text    not null,
  size_bytes   integer not null,
  created_at   integer not null,
  updated_at   integer not null,
  closed_at    integer,
  sealed_seq   integer,
  -- When the oldest entry that no seal covers was committed.
  unsealed_since integer,
  -- Why the journal is out of sight: importing, deleting or deleted.
  absence      text,
  deleted_at   integer,
  retention    text,
  archived_at  integer,
  -- Under retention: released, then dropped.
  artifacts    text,
  kind         text    not null,
  title        text,
  actor_type   text,
  actor_id     text,
  create_hash  text    not null,
  genesis_hash text    not null,
  genesis      blob    not null
);
create unique index journals_by_id on journals (tenant_id, journal_id);
create index journals_by_time on journals (tenant_id, created_at, journal_key);
create index journals_unsealed on journals (unsealed_since) where unsealed_since is not null;
create index journals_by_kind on journals (tenant_id, kind, created_at, journal_key);

-- `line` is the evidence, with its newline. The other columns are derived from it.
create table journal_entries (
  journal_key     integer not null,
  seq             integer not null,
  end_offset      integer not null,
  tenant_id       text    not null,
  observed_at     integer not null,
  occurred_at     integer not null,
  type            text    not null,
  status          text,
  actor           text    not null,
  source          text    not null,
  correlation_id  text,
  parent_entry_id text,
  line            text    not null,
  primary key (journal_key, seq)
);
create index entries_by_time on journal_entries (tenant_id, observed_at, journal_key, seq);
create index entries_by_type on journal_entries (tenant_id, type, observed_at, journal_key, seq);
create index entries_by_actor on journal_entries (tenant_id, actor, observed_at, journal_key, seq);
create index entries_by_status on journal_entries (tenant_id, status, observed_at, journal_key, seq)
  where status is not null;
create index entries_by_type_status on journal_entries (tenant_id, type, status, observed_at, journal_key, seq)
  where status is not null;
create index entries_by_correlation on journal_entries (tenant_id, correlation_id, observed_at, journal_key, seq)
  where correlation_id is not null;
create index entries_by_parent on journal_entries (tenant_id, parent_entry_id, observed_at, journal_key, seq)
  where parent_entry_id is not null;

create table journal_entry_subjects (
  journal_key  integer not null,
  seq          integer not null,
  subject_hash integer not null,
  observed_at  integer not null,
  primary key (journal_key, seq, subject_hash)
) without rowid;
create index subjects_by_hash on journal_entry_subjects (subject_hash, observed_at, journal_key, seq);

create table journal_labels (
  journal_key integer not null,
  label_hash  text    not null,
  created_at  integer not null,
  label_key   text    not null,
  label_value text    not null,
  primary key (journal_key, label_hash)
);
create index labels_by_hash on journal_labels (label_hash, created_at, journal_key);

-- The key comes first: generated keys rise with time, so a commit touches one page and expiry is a range.
create table journal_append_requests (
  append_id    text    not null,
  -- Fails a commit to a journal that a restore has taken away.
  journal_key  integer not null references journals (journal_key),
  request_hash text    not null,
  first_seq    integer not null,
  last_seq     integer not null,
  created_at   integer not null,
  primary key (append_id, journal_key)
) without rowid;

-- Ids only. The keys themselves never enter the database.
create table journal_keys (
  purpose    text    not null,
  generation integer not null,
  key_id     text    not null,
  created_at integer not null,
  primary key (purpose, generation)
);
