// Each request, reply and stored document has one schema in this folder. It gives the TypeScript type, the check
// and the entry in /openapi.json. Import only the types where you can: loading a schema slows a command's start.
// TypeBox is imported with `* as Type`, from which the bundler can drop what we do not use.

import type { Static, TNull, TProperties, TSchema, TUnion } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { sources } from "../entry/source.js";

export function OrNull<Schema extends TSchema>(schema: Schema, description?: string): TUnion<[Schema, TNull]> {
  return Type.Union([schema, Type.Null()], description === undefined ? {} : { description });
}

/** A member of a request that may be left out, or be undefined in a program. */
export function Optional<Schema extends TSchema>(schema: Schema) {
  return Type.Optional(Type.Unsafe<Static<Schema> | undefined>(schema));
}

/** The same, but JSON may also say null for it. A program's type has no null, so read it with `??`. */
export function Omissible<Schema extends TSchema>(schema: Schema) {
  return Optional(Type.Unsafe<Static<Schema>>(OrNull(schema)));
}

/** An object that refuses other members, since dropping them would lose them silently. */
export function ClosedObject<Members extends TProperties>(members: Members, title?: string) {
  return Type.Object(members, { additionalProperties: false, ...(title && { title }) });
}

export function OneOf<const Name extends string>(names: readonly Name[], description?: string) {
  return Type.Unsafe<Name>({ type: "string", enum: names, ...(description && { description }) });
}

export function WholeNumber(description: string, minimum = 0, maximum: number = Number.MAX_SAFE_INTEGER) {
  return Type.Integer({ minimum, maximum, description });
}

/** Free text as it is stored. The format "unicode" means that it has no lone surrogate. */
export function Text(maxLength: number, minLength = 0) {
  return Type.String({ minLength, maxLength, format: "unicode" });
}

/** A type, status, kind or label key as it is stored. */
export function Name(maxLength: number) {
  return Type.String({ maxLength, pattern: "^[a-z][a-z0-9_.-]*$" });
}

export const Time = Type.String({ format: "date-time", description: "UTC, with three digits of milliseconds" });
export const Hash = Type.String({ pattern: "^sha256:[0-9a-f]{64}$" });
export const Seq = WholeNumber("An entry's place in its journal, from 1; 0 is the genesis document");
export const SourceName = OneOf(sources);

export const IdentitySchema = Type.Object(
  { id: Text(255), type: Text(64) },
  { title: "Identity", description: "An actor, which anyone may claim, or a writer, which the service sets" },
);
export type Identity = Static<typeof IdentitySchema>;

export const Spooled = Type.Optional(
  Type.Literal(true, { description: "Only through a mount with --spool: what the server will decide is 0 or empty" }),
);
