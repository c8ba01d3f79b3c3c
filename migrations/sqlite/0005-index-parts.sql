-- src/store/sqlite-indexes.ts explains `index_part`. Search finds a row whatever its value.

alter table journal_entries add column index_part integer not null default 0;
alter table journal_entry_subjects add column index_part integer not null default 0;

drop index entries_by_time;
drop index entries_by_type;
drop index entries_by_actor;
drop index entries_by_status;
drop index entries_by_type_status;
drop index entries_by_correlation;
drop index entries_by_parent;
drop index subjects_by_hash;

create index entries_recent on journal_entries (index_part) where index_part < 0;

create index entries_by_time on journal_entries (tenant_id, observed_at, journal_key, seq)
  where index_part >= 0;
create index entries_by_type on journal_entries (tenant_id, type, observed_at, journal_key, seq)
  where index_part >= 0;
create index entries_by_actor on journal_entries (tenant_id, actor, observed_at, journal_key, seq)
  where index_part >= 0;
create index entries_by_status on journal_entries (tenant_id, status, observed_at, journal_key, seq)
  where index_part >= 0 and status is not null;
create index entries_by_type_status on journal_entries (tenant_id, type, status, observed_at, journal_key, seq)
  where index_part >= 0 and status is not null;

create index entries_by_correlation on journal_entries (index_part, correlation_id, tenant_id, observed_at, journal_key, seq)
  where index_part >= 0 and correlation_id is not null;
create index entries_by_parent on journal_entries (index_part, parent_entry_id, tenant_id, observed_at, journal_key, seq)
  where index_part >= 0 and parent_entry_id is not null;
create index subjects_by_hash on journal_entry_subjects (index_part, subject_hash, observed_at, journal_key, seq);
