// The one rule for what names a secret, whether it is a JSON key, a label, a variable, a flag or a word in text.

import { ordinaryWord } from "./hint-scanner.js";

/**
 * How much a name says about its value:
 * - `sure`, as `db_password`: any literal value is a secret.
 * - `vague`, as `token`: the word has other meanings, so plain words under it may be kept.
 * - `weak`, as `openai_key`: only a value that looks generated is a secret.
 */
export type NameKind = "sure" | "vague" | "weak";

export const maxNameChars = 96;

/** Every secret's name holds one of these. */
export const nameHints: readonly string[] = wordsOf(
  "pass pw secret token key auth credential creds cookie psk salt jwt bearer psessid jsession _pat -pat _pin" +
    " pswd _psw mnemonic phrase _seed recovery_code backup_code access_code",
);

const holdsHint = new RegExp(`(?!${ordinaryWord.source})(?:${nameHints.join("|")})`, "i");
const wordPattern = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;

/** Words that may follow the telling one, as in `SECRET_KEY_BASE` and `API_KEY_PROD`. */
const qualifiers = setOf(`base b v value val data string str text plain plaintext raw hex enc encoded bytes pem json
  prod production dev development staging stage test testing qa live local old new current previous next backup
  primary secondary default admin root ro rw confirm confirmation again repeat header ident wo`);
/** Words that make a switch or a count of the name, as in `--no-password` and `has_token`. */
const switches = setOf(`no not ask has is use uses using require requires required need needs show hide prompt skip with
  without allow enable disable ignore forgot invalid missing wrong bad incorrect expired max min num total print
  generate rotate validate`);
const otherTokens = setOf(`pad eos bos unk sep cls mask eot eof eol special start end stop first last next prev previous
  page pagination continuation cursor resume sync cancel cancellation progress idempotency per input output design`);
const secretKeys = setOf(`api secret access private priv account encryption encrypt decryption signing master license
  licence auth app application shared preshared hmac jwt aes crypto consumer admin unseal recovery pass`);
const otherKeys = setOf(`public pub publishable primary foreign sort partition range hash cache idempotency object s row
  host site unique index lookup group dedup dedupe shard map state message translation issue
  journal entry item file blob lock query react`);
const otherPasses = setOf(
  "first second third last single multi one two render compiler shader forward low high proxy fastcgi uwsgi grpc",
);

/** Names repeat far more than they vary. */
const known = new Map<string, NameKind | null>();
const maxKnownNames = 4096;

/** Whether this is a sentence or a file's path, which may end in a telling word and yet name no secret. */
export function isProseOrPath(name: string): boolean {
  return /[\s/\\]/.test(name);
}

/** A long name, such as a row of dotted keys, is judged by its end. */
export function kindOfName(whole: string): NameKind | undefined {
  const isLong = whole.length > maxNameChars;
  const name = isLong ? whole.slice(-maxNameChars) : whole;
  if (isLong && isProseOrPath(name)) return undefined;
  let kind = known.get(name);
  if (kind === undefined) {
    kind = (holdsHint.test(name) && classify(name)) || null;
    if (known.size >= maxKnownNames) known.clear();
    // A slice would keep the whole text that it was cut from in memory, so a copy is kept.
    known.set([...name].join(""), kind);
  }
  return kind ?? undefined;
}

function classify(name: string): NameKind | undefined {
  // What git keeps under these is a command.
  if (/^(?:alias|pager)\./.test(name)) return undefined;
  const words = (name.match(wordPattern) ?? []).map((word) => word.toLowerCase());
  // A header's name is as likely under it as its value.
  const isHeader = words.at(-1) === "header";
  while (words.length > 1 && qualifiers.has(words.at(-1) as string)) words.pop();
  const last = words.at(-1) ?? "";
  const before = words.at(-2) ?? "";
  const isSwitch = switches.has(before) || (switches.has(words[0] ?? "") && !/[./:]/.test(name));
  const kind = kindOfEnding(last, before);
  if (kind) return isSwitch || isHeader ? "weak" : kind;
  // The telling word may also come first, as in `PASSWORD_FOR_DB` and `TOKEN_GITHUB`.
  const isLeading = /(?:^| )(?:password|passwd|secret|token|api ?key) /.test(words.join(" "));
  return isLeading && !describesSecret.test(last) ? "weak" : undefined;
}

const describesSecret =
  /^(?:ids?|uid|uuid|names?|arn|ref|file|path|dir|url|uri|endpoint|type|hash|digest|sha|checksum|fingerprint|prefix|version|address|mint|contract|accessor|hint|env|var|label)$/;

function kindOfEnding(last: string, before: string): NameKind | undefined {
  if (/pass(?:word|wd|phrase|code)$|passwort$|pswd?$/.test(last)) return "sure";
  if (/^(?:mnemonic|phrase|seedphrase|seed)$/.test(last) && before !== "pass") return "weak";
  if (last === "code" && /^(?:recovery|backup|access)$/.test(before)) return "vague";
  if (before === "pass" && /^(?:word|phrase|code)$/.test(last)) return "sure";
  if (
    /^(?:db|pg|ssh|store|key|src|dest|srcstore|deststore|require|user|admin|root|smtp|mysql|ftp|bind)(?:pass|pwd?)$/.test(
      last,
    )
  )
    return "sure";
  if (/^(?:pass|pwd?)$/.test(last)) return otherPasses.has(before) ? "weak" : sureIf(before !== "");
  // Kubernetes and Helm use these for the name of a secret.
  if (last === "secret" && /^(?:existing|pull|tls)$/.test(before)) return "weak";
  if (last.endsWith("secret")) return sureIf(before !== "" || last !== "secret");
  if (last.endsWith("token")) {
    if (otherTokens.has(before) || otherTokens.has(last.slice(0, -"token".length))) return undefined;
    return sureIf(before !== "" || last !== "token");
  }
  if (last.endsWith("key")) return kindOfKey(last === "key" ? before : last.slice(0, -"key".length));
  if (/^(?:authorization|cookie|pin)$/.test(last)) return "vague";
  if (last === "psk" || last === "masterauth") return "sure";
  if (/^(?:auth|credentials?|creds|passwords|secrets|cookies|salt|jwt|bearer|pat|phpsessid|jsessionid)$/.test(last))
    return "weak";
  return (last === "keys" && secretKeys.has(before)) || last === "tokens" ? "weak" : undefined;
}

function kindOfKey(owner: string): NameKind | undefined {
  if (secretKeys.has(owner) || /(?:api|secret|access|private)$/.test(owner)) return "sure";
  return otherKeys.has(owner) ? undefined : "weak";
}

function sureIf(isSure: boolean): NameKind {
  return isSure ? "sure" : "vague";
}

function wordsOf(list: string): string[] {
  return list.split(/\s+/);
}

function setOf(list: string): Set<string> {
  return new Set(wordsOf(list));
}
