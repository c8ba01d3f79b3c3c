import assert from "node:assert/strict";
import { connect } from "node:net";

/** Sends prepared HTTP requests over bare sockets. Node's own client would take a third of the two cores. */
export class KeepAliveLoad {
  readonly #port: number;
  readonly #token: string;

  constructor(url: string, token: string) {
    this.#port = Number(new URL(url).port);
    this.#token = token;
  }

  request(method: string, path: string, body = "", ...headers: string[]): Buffer {
    const fixed = [
      "host: bench",
      `authorization: Bearer ${this.#token}`,
      "content-type: application/x-ndjson",
      `content-length: ${Buffer.byteLength(body)}`,
    ];
    return Buffer.from([`${method} ${path} HTTP/1.1`, ...fixed, ...headers, "", body].join("\r\n"));
  }

  /** Each request waits for the whole reply to the one before, which must be a success. */
  sendInTurn(requests: readonly Buffer[]): Promise<void> {
    return new Promise((resolve, reject) => {
      const socket = connect({ port: this.#port, host: "127.0.0.1", noDelay: true });
      let sent = 0;
      let awaitedBytes = 0;
      const sendNext = (): void => {
        if (sent < requests.length) socket.write(requests[sent++] as Buffer);
        else socket.end(resolve);
      };
      socket.on("error", reject).on("connect", sendNext);
      socket.on("data", (data) => {
        if (awaitedBytes === 0) {
          const head = data.toString("latin1", 0, data.indexOf("\r\n\r\n") + 4);
          const length = /^HTTP\/1.1 20[06] .*content-length: (\d+)/s.exec(head)?.[1];
          if (length === undefined) socket.destroy(new assert.AssertionError({ message: data.toString() }));
          awaitedBytes = head.length + Number(length);
        }
        awaitedBytes -= data.length;
        if (awaitedBytes === 0) sendNext();
      });
    });
  }
}
