create table if not exists journal_artifacts (
  tenant_id     varchar(64)  not null,
  artifact_hash varchar(128) not null,
  size_bytes    bigint       not null,
  storage_type  varchar(32)  not null,
  blob_id       varchar(64)  not null,
  key_id        varchar(64)  not null,
  binding       varchar(64)  not null,
  created_at    bigint       not null,
  primary key (tenant_id, artifact_hash) /*T![clustered_index] CLUSTERED */
) engine = InnoDB default charset = ascii collate = ascii_bin;

create table if not exists journal_artifact_uploads (
  tenant_id     varchar(64)  not null,
  artifact_hash varchar(128) not null,
  writer        varchar(128) not null,
  size_bytes    bigint       not null,
  waiting_since bigint,
  primary key (tenant_id, artifact_hash, writer) /*T![clustered_index] CLUSTERED */,
  key uploads_waiting (waiting_since)
) engine = InnoDB default charset = ascii collate = ascii_bin;

create table if not exists journal_entry_artifacts (
  journal_key   bigint       not null,
  seq           bigint       not null,
  name          varchar(128) not null,
  artifact_hash varchar(128) not null,
  content_type  varchar(255),
  size_bytes    bigint       not null,
  primary key (journal_key, seq, name) /*T![clustered_index] CLUSTERED */,
  key attachments_by_hash (artifact_hash, journal_key)
) engine = InnoDB default charset = utf8mb4 collate = utf8mb4_bin;

create table if not exists journal_loose_blobs (
  blob_id      varchar(64) not null,
  storage_type varchar(32) not null,
  started_at   bigint      not null,
  primary key (blob_id) /*T![clustered_index] CLUSTERED */
) engine = InnoDB default charset = ascii collate = ascii_bin;

create table if not exists journal_blob_parts (
  blob_id varchar(64) not null,
  part    integer     not null,
  bytes   mediumblob  not null,
  primary key (blob_id, part) /*T![clustered_index] CLUSTERED */
) engine = InnoDB default charset = ascii collate = ascii_bin;
