import {
  type AliasedRawBuilder,
  type Compilable,
  type CompiledQuery,
  DummyDriver,
  Kysely,
  MysqlAdapter,
  MysqlIntrospector,
  MysqlQueryCompiler,
  type RawBuilder,
  sql,
} from "kysely";
import type { Dialect } from "./dialect.js";
import type { Schema } from "./tables/schema.js";

/**
 * Builds queries and runs none. SQLite reads MySQL's quoting too, so one compiler serves both; what does
 * differ comes from the `Dialect`.
 */
export const tables: Kysely<Schema> = new Kysely<Schema>({
  dialect: {
    createAdapter: () => new MysqlAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new MysqlIntrospector(db),
    createQueryCompiler: () => new MysqlQueryCompiler(),
  },
});

export interface Query<Row = unknown> {
  readonly sql: string;
  readonly parameters: readonly unknown[];
  /** As one of the `write`s of a transaction, it is a `WriteConflict` for this statement to match no row. */
  readonly mustMatch?: boolean;
  /** Never set. It carries the type of a result row. */
  readonly row?: Row;
}

export function compile<Row>(builder: Compilable<Row> | RawBuilder<Row>): Query<Row> {
  return builder.compile(tables) as CompiledQuery<Row>;
}

/** A table under an alias, read through the named index or else the primary key. Kysely has no index hints. */
export function throughIndex<Table extends keyof Schema, Alias extends string>(
  dialect: Dialect,
  table: Table,
  alias: Alias,
  index?: string,
): AliasedRawBuilder<Schema[Table], Alias> {
  const aliasAndHint = sql`${sql.id(alias)} ${dialect.useIndex(index)}`;
  return sql<Schema[Table]>`${sql.table(table)}`.as<Alias>(aliasAndHint);
}
