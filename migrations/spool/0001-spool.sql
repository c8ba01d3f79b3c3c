-- A server together with a token. What was written under one token is never sent under another unasked.
create table routes (
  name text primary key,
  server text not null,
  -- The server's last answer about the token, as JSON: its rights, and how writes are redacted.
  terms text,
  terms_at integer,
  -- Why the last try to deliver failed.
  trouble text
) strict;

-- The journals that have writes waiting, and those that the server is known to have.
create table journals (
  journal_key integer primary key,
  route text not null,
  journal_id text not null,
  -- As last seen, as JSON.
  head text,
  seen_at integer not null,
  -- The sum of its writes' counts.
  undelivered integer not null default 0,
  is_closed integer not null default 0,
  -- Set while a refused write holds up those behind it.
  is_held integer not null default 0,
  -- The journal that takes its waiting writes in its place, once an operator has named one.
  target text,
  unique (route, journal_id)
) strict;
create index journals_waiting on journals (route) where undelivered > 0;

-- Each journal's writes go out in the order of their ids.
create table writes (
  id integer primary key,
  journal_key integer not null,
  kind text not null,
  -- An append's entries, or 1.
  count integer not null,
  written_at integer not null,
  source text,
  -- The writer's own idempotency key.
  key text,
  -- The hashes of the uploads that its entries attach, separated by spaces.
  attachments text,
  -- An append's entries, one a line, or else the request as JSON.
  body blob not null
) strict;
create index writes_in_order on writes (journal_key);

-- A request is fixed here before its first try. It has a table of its own so that delivering a large write takes no room.
create table requests (
  -- Its first write, and its last.
  id integer primary key references writes on delete cascade,
  through integer not null,
  key text not null,
  refusal text
) strict;

-- Writers' own keys, so that a repeat is known for one before and after its delivery.
create table receipts (
  journal_key integer not null,
  key text not null,
  request_hash text not null,
  written_at integer not null,
  primary key (journal_key, key)
) strict, without rowid;

-- An upload gets its hash once all its chunks are stored.
create table uploads (
  upload_id text primary key,
  route text not null,
  hash text,
  written_at integer not null
) strict;
create index uploads_by_hash on uploads (route, hash);

create table upload_chunks (
  upload_id text not null references uploads on delete cascade,
  position integer not null,
  bytes blob not null,
  primary key (upload_id, position)
) strict;
