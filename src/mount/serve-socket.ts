import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { dirname, join } from "node:path";
import type { Logger } from "pino";
import { mountGrant } from "../access/caller.js";
import { ChannelServer, reportingFailedAppends } from "./channel-server.js";
import { placeholderTarget } from "./mount-point.js";
import type { MountBackend, MountSettings, ServedMount } from "./serve-mount.js";

/**
 * Stands in for a mount where there can be none. A socket at `path` takes the place of the mount's channel, so the
 * command line works through it with a mount's rights. Its folder gets no other files, and must be private.
 */
export async function serveSocket(
  path: string,
  backend: MountBackend,
  settings: MountSettings,
  log: Logger,
): Promise<Pick<ServedMount, "stop">> {
  const grant = mountGrant(settings);
  const api = reportingFailedAppends(backend.apiFor(process.geteuid?.() ?? 0, grant), settings.onFailedWrite);
  const channel = new ChannelServer(log);
  const connections = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (connection) => {
    connections.add(connection);
    connection.on("error", () => {}).on("close", () => connections.delete(connection));
    channel
      .serve(connection, { api, grant })
      .catch((err) => log.error({ err }, "the command line could not be served"));
  });
  // A write to a journal's file must fail, even after `mkdir -p`, since it would be recorded nowhere.
  for (const journalId of settings.journalIds ?? []) symlinkSync(placeholderTarget, join(dirname(path), journalId));
  await once(server.listen(path), "listening");
  return {
    async stop() {
      const closed = once(server.close(), "close");
      for (const connection of connections) connection.destroy();
      await closed;
    },
  };
}
