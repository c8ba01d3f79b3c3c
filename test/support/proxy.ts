import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export interface FaultyProxy {
  /** The target's URL, with the proxy's port. */
  url: string;
  /** Where new connections go. Those that are open stay where they are. */
  target: URL;
  /** Asked for each piece of a request. True drops it and the connection. */
  cutsRequest(request: Buffer): boolean;
  /** Asked for each piece of a reply, with the last piece of the request. True drops it and the connection. */
  cutsReply(request: Buffer): boolean;
  /** While true, no request passes and nothing is closed. A connection that lost bytes so stays silent. */
  isSilent: boolean;
  /** Added to each round trip. */
  delayMs: number;
  stop(): void;
}

/** Stands in front of a server of ours on this machine. */
export async function startProxy(targetUrl: string): Promise<FaultyProxy> {
  const url = new URL(targetUrl);
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(proxy.target.port), host: proxy.target.hostname, noDelay: true });
    let request: Buffer = Buffer.alloc(0);
    let hasLostBytes = false;
    let replies: Promise<unknown> = Promise.resolve();
    const inTurn = (action: () => void): void => {
      const due = proxy.delayMs > 0 && new Promise((resolve) => setTimeout(resolve, proxy.delayMs));
      replies = replies.then(() => due).then(action);
    };
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
    near.on("close", () => far.destroy());
    far.on("close", () => inTurn(() => near.destroySoon()));
    near.on("data", (data) => {
      request = data;
      hasLostBytes ||= proxy.isSilent;
      if (proxy.cutsRequest(data)) near.destroy();
      else if (!hasLostBytes) far.write(data);
    });
    far.on("data", (data) => (proxy.cutsReply(request) ? far.destroy() : inTurn(() => near.write(data))));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  url.hostname = "127.0.0.1";
  url.port = String((server.address() as AddressInfo).port);
  const proxy: FaultyProxy = {
    url: url.href.replace(/\/$/, ""),
    target: new URL(targetUrl),
    cutsRequest: () => false,
    cutsReply: () => false,
    isSilent: false,
    delayMs: 0,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  return proxy;
}
