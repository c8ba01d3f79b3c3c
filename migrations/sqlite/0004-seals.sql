-- `line` is the seal, exactly as it was signed, with its signature.
create table journal_seals (
  journal_key integer not null,
  seq         integer not null,
  line        text    not null,
  primary key (journal_key, seq)
);
