create table if not exists journal_tokens (
  secret_hash varchar(128) not null,
  token_id    varchar(64)  not null,
  tenant_id   varchar(64)  not null,
  name        varchar(255),
  grant_json  mediumtext   not null,
  created_at  bigint       not null,
  expires_at  bigint,
  revoked_at  bigint,
  primary key (secret_hash) /*T![clustered_index] CLUSTERED */,
  unique key tokens_by_id (tenant_id, token_id)
) engine = InnoDB default charset = utf8mb4 collate = utf8mb4_bin;
