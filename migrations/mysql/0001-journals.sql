-- The same tables as on SQLite. Each statement commits by itself here, so each can be run again after a crash.
-- utf8mb4_bin ignores trailing spaces, so free text that is compared is varbinary. Hashed bytes are mediumblob:
-- a JSON column would respell numbers, and blob is too small.

create table if not exists journals (
  journal_key  bigint       not null auto_increment,
  tenant_id    varchar(64)  not null,
  journal_id   varchar(64)  not null,
  head_seq     bigint       not null,
  head_hash    varchar(128) not null,
  size_bytes   bigint       not null,
  created_at   bigint       not null,
  updated_at   bigint       not null,
  closed_at    bigint,
  sealed_seq   bigint,
  unsealed_since bigint,
  absence      varchar(16),
  deleted_at   bigint,
  retention    text,
  archived_at  bigint,
  artifacts    varchar(16),
  kind         varchar(64)  not null,
  title        varchar(255),
  actor_type   varchar(64),
  actor_id     varchar(255),
  create_hash  varchar(128) not null,
  genesis_hash varchar(128) not null,
  genesis      mediumblob   not null,
  primary key (journal_key) /*T![clustered_index] CLUSTERED */,
  unique key journals_by_id (tenant_id, journal_id),
  key journals_by_time (tenant_id, created_at, journal_key),
  key journals_unsealed (unsealed_since),
  key journals_by_kind (tenant_id, kind, created_at, journal_key)
) engine = InnoDB default charset = utf8mb4 collate = utf8mb4_bin;

create table if not exists journal_entries (
  journal_key     bigint          not null,
  seq             bigint          not null,
  end_offset      bigint          not null,
  tenant_id       varchar(64)     not null,
  observed_at     bigint          not null,
  occurred_at     bigint          not null,
  type            varchar(128)    not null,
  status          varchar(64),
  actor           varbinary(1280) not null,
  source          varchar(64)     not null,
  correlation_id  varbinary(512),
  parent_entry_id varbinary(256),
  line            mediumblob      not null,
  primary key (journal_key, seq) /*T![clustered_index] CLUSTERED */,
  key entries_by_time (tenant_id, observed_at, journal_key, seq),
  key entries_by_type (tenant_id, type, observed_at, journal_key, seq),
  key entries_by_actor (tenant_id, actor, observed_at, journal_key, seq),
  key entries_by_status (tenant_id, status, observed_at, journal_key, seq),
  key entries_by_type_status (tenant_id, type, status, observed_at, journal_key, seq),
  key entries_by_correlation (tenant_id, correlation_id, observed_at, journal_key, seq),
  key entries_by_parent (tenant_id, parent_entry_id, observed_at, journal_key, seq)
) engine = InnoDB default charset = ascii collate = ascii_bin;

create table if not exists journal_entry_subjects (
  journal_key  bigint not null,
  seq          bigint not null,
  subject_hash bigint not null,
  observed_at  bigint not null,
  primary key (journal_key, seq, subject_hash) /*T![clustered_index] CLUSTERED */,
  key subjects_by_hash (subject_hash, observed_at, journal_key, seq)
) engine = InnoDB;

create table if not exists journal_labels (
  journal_key bigint       not null,
  label_hash  varchar(64)  not null,
  created_at  bigint       not null,
  label_key   varchar(128) not null,
  label_value text         not null,
  primary key (journal_key, label_hash) /*T![clustered_index] CLUSTERED */,
  key labels_by_hash (label_hash, created_at, journal_key)
) engine = InnoDB default charset = utf8mb4 collate = utf8mb4_bin;

create table if not exists journal_append_requests (
  append_id    varchar(128) not null,
  journal_key  bigint       not null,
  request_hash varchar(64)  not null,
  first_seq    bigint       not null,
  last_seq     bigint       not null,
  created_at   bigint       not null,
  primary key (append_id, journal_key) /*T![clustered_index] CLUSTERED */,
  foreign key (journal_key) references journals (journal_key)
) engine = InnoDB default charset = ascii collate = ascii_bin;

create table if not exists journal_keys (
  purpose    varchar(32) not null,
  generation integer     not null,
  key_id     varchar(64) not null,
  created_at bigint      not null,
  primary key (purpose, generation) /*T![clustered_index] CLUSTERED */
) engine = InnoDB default charset = ascii collate = ascii_bin;
