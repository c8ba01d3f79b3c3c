import { collectGarbage } from "../service/gc.js";
import { type StoreOptions, withService } from "./open-service.js";
import { printJson, withProgress } from "./output.js";

export async function run(options: StoreOptions & { dryRun?: boolean; grace?: number }): Promise<void> {
  const { dryRun = false, grace: graceMs } = options;
  const report = await withService(options, (service) =>
    withProgress(
      () => "collecting",
      () => collectGarbage(service.parts, { dryRun, graceMs }),
    ),
  );
  await printJson({ dry_run: dryRun, ...report });
}
