import { expect, test } from "vitest";
import { pathOfUrl } from "../../src/dav/paths.js";

test.each(["/dav/a/head", "/dav//a/h%65ad/?x", "http://127.0.0.1:9009/dav/a/head"])("%s names a's head", (url) => {
  expect(pathOfUrl(url)).toBe("/a/head");
});
