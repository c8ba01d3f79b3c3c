import { createLog } from "../../config/log.js";
import { openService } from "../../config/open-service.js";
import type { StoreOptions } from "../../config/settings.js";
import { addDavRoutes } from "../../dav/dav-routes.js";
import { createHttpServer } from "../../http/http-server.js";
import { viewerPages } from "../../viewer/viewer-routes.js";
import { keepHeapSmall, optimizeSooner } from "../daemon-heap.js";
import { listenAddress } from "../listen-address.js";
import { stopSignalled } from "../stop-signals.js";

export async function run(options: StoreOptions & { listen: string }): Promise<void> {
  const { host, port } = listenAddress(options.listen);
  keepHeapSmall();
  const log = createLog();
  const service = await openService(options, log);
  try {
    const server = await createHttpServer({
      log,
      checkHealth: () => service.checkHealth(),
      authenticate: (secret) => service.authenticate(secret),
      vitals: service.vitals,
      addPages(scope, context) {
        viewerPages()(scope, context);
        addDavRoutes(scope, context);
      },
    });
    optimizeSooner();
    const stopped = stopSignalled();
    const url = await server.listen(host, port);
    log.info({ url, store: service.description }, "listening");
    await stopped;
    await server.close();
  } finally {
    await service.close();
  }
  log.info("stopped");
}
