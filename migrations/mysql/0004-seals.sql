create table if not exists journal_seals (
  journal_key bigint not null,
  seq         bigint not null,
  line        text   not null,
  primary key (journal_key, seq) /*T![clustered_index] CLUSTERED */
) engine = InnoDB default charset = utf8mb4 collate = utf8mb4_bin;
