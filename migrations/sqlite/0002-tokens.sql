-- `grant_json` holds the permissions and, for a token that is confined, its journals.
create table journal_tokens (
  secret_hash text    not null primary key,
  token_id    text    not null,
  tenant_id   text    not null,
  name        text,
  grant_json  text    not null,
  created_at  integer not null,
  expires_at  integer,
  revoked_at  integer
);
create unique index tokens_by_id on journal_tokens (tenant_id, token_id);
