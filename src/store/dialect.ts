import type { Expression, RawBuilder } from "kysely";

/** The SQL that differs between databases. */
export interface Dialect {
  /** The folder in `migrations/` that holds this database's schema. */
  migrationsFolder: string;
  /** Ends a select whose rows must stay as they are until the transaction ends. */
  lockRows: RawBuilder<unknown>;
  /** The hint that follows a table's alias. With no name it means the primary key. */
  useIndex(name?: string): RawBuilder<unknown>;
  /**
   * An aggregate that concatenates `value`, in no particular order unless one is given. Fetching one long value costs
   * far less than fetching the rows.
   */
  concatenate(value: Expression<unknown>, order?: Expression<unknown>): RawBuilder<Buffer | null>;
  /** Whether giving `concatenate` an order costs much, even for rows that are met in that order. */
  sortsConcatenationSlowly: boolean;
}
