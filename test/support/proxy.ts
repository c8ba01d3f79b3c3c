import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

export interface FaultyProxy {
  /** The target's URL, with the proxy's port. */
  url: string;
  /** Asked for each piece of a reply, with the last piece of the request. True drops it and the connection. */
  cutsReply(request: Buffer): boolean;
  /** While true, nothing passes and nothing is closed. */
  isSilent: boolean;
}

/** Stands in front of one of the test's own servers, until the test ends. */
export async function startProxy(targetUrl: string): Promise<FaultyProxy> {
  const url = new URL(targetUrl);
  const port = Number(url.port);
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    let request: Buffer = Buffer.alloc(0);
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => [near, far].map((end) => end.destroy()));
    }
    near.on("data", (data) => {
      request = data;
      if (!proxy.isSilent) far.write(data);
    });
    far.on("data", (data) => (proxy.cutsReply(request) ? far.destroy() : near.write(data)));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  url.port = String((server.address() as AddressInfo).port);
  const proxy: FaultyProxy = { url: url.href, cutsReply: () => false, isSilent: false };
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return proxy;
}
