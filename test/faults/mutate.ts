import { dice } from "./effort.js";

const fragments = [
  ...'{}[]",:=\\\n\r\t\0 -%&',
  "\ufeff",
  "é",
  "😀",
  "\\u",
  "\\ud800",
  "\\u0000",
  "1e999",
  "-0",
  "null",
  "__proto__",
  "9".repeat(30),
  "[".repeat(300),
  "x".repeat(9000),
];
const values = [
  null,
  true,
  0,
  -1,
  1.5,
  1e300,
  "",
  " ",
  "a",
  "A:b",
  "\0",
  "\ud800",
  "__proto__",
  "9999-12-31T23:59:60Z",
  "0000-01-01T00:00:00+23:59",
  "x".repeat(300),
  [],
  [null],
  [[]],
  [{}],
  ["a"],
  {},
  { type: 1 },
  { toString: 1 },
];

/** Seeded damage to valid input, which gets far deeper into a parser than noise does. */
export function mutator(name: string) {
  const { below, pick } = dice(name);

  function bytes(sample: string | Buffer): Buffer {
    let result = Buffer.from(sample);
    for (let edits = 1 + below(3); edits > 0; edits--) {
      const at = below(result.length + 1);
      const inserted = pick([
        Buffer.from(pick(fragments)),
        Buffer.of(below(256)),
        result.subarray(at, at + below(40)),
        Buffer.alloc(0),
      ]);
      result = Buffer.concat([result.subarray(0, at), inserted, result.subarray(at + pick([0, 0, 1, below(20)]))]);
    }
    return result;
  }

  /** Changes or removes one value, at any depth. */
  function member(value) {
    const names = typeof value === "object" && value !== null ? Object.keys(value) : [];
    if (names.length === 0) return pick([undefined, ...values]);
    const name = pick(names);
    const copy = structuredClone(value);
    copy[name] = below(3) === 0 ? pick([undefined, ...values]) : member(value[name]);
    return copy;
  }

  /** Half the time it stays JSON. */
  const json = (sample: object): Buffer =>
    below(2) ? bytes(JSON.stringify(sample, null, pick([0, 2]))) : Buffer.from(JSON.stringify(member(sample)));
  return { bytes, member, json, pick, below };
}
