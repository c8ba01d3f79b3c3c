import { setTimeout as sleep } from "node:timers/promises";
import * as Type from "@sinclair/typebox";
import type { FastifyInstance } from "fastify";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { requirePermission } from "../access/caller.js";
import { errorCodes } from "../core/errors.js";
import type { AttesterStatus } from "../core/schemas/attesters.js";
import type { Lags, Vitals } from "../core/vitals.js";
import { toJournalError } from "./error-reply.js";
import type { Route } from "./route.js";
import { bytesRoute } from "./route.js";
import { storeMetrics } from "./store-metrics.js";

/** The other metrics matter most while the database is away, so a scrape does not wait long for it. */
const storePatienceMs = 2000;

/** Starts measuring `app`, and gives the route that reports it. No label holds anything that a caller wrote. */
export function metricsRoute(app: FastifyInstance, vitals: Vitals | undefined): Route {
  const registry = new Registry();
  const durations = new Histogram({
    name: "journalfs_http_request_duration_seconds",
    help: "Time from a request's arrival to the end of its reply",
    labelNames: ["method", "route", "status"],
    buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 10],
    registers: [registry],
  });
  const memory = new Gauge({
    name: "process_resident_memory_bytes",
    help: "Resident memory",
    registers: [registry],
  });
  const setAttesters = attesterGauges(registry);
  const setStore = vitals && storeMetrics(registry, vitals);
  countRefusals(app, registry);
  let readingLags: Promise<Lags> | undefined;
  /** Scrapes share a reading, so that they do not pile up on a database that hangs. */
  const readLags = async (): Promise<Lags | undefined> => {
    readingLags ??= vitals?.readLags().finally(() => {
      readingLags = undefined;
    });
    return readingLags;
  };
  app.addHook("onResponse", (request, reply, done) => {
    durations.observe(
      { method: request.method, route: request.routeOptions.url ?? "", status: reply.statusCode },
      reply.elapsedTime / 1000,
    );
    done();
  });
  return bytesRoute({
    method: "GET",
    url: "/metrics",
    summary: "Metrics for Prometheus",
    produces: Registry.PROMETHEUS_CONTENT_TYPE,
    returns: "The metrics of this server",
    reply: Type.String(),
    async handle({ api, grant }) {
      requirePermission(grant, "journal:admin");
      const [attesters, lags] = await Promise.all([ifAnswered(api.describeAttesters()), ifAnswered(readLags())]);
      setAttesters(attesters ?? []);
      setStore?.(lags);
      memory.set(residentBytes());
      return registry.metrics();
    },
  });
}

/** Undefined if the store fails, or takes too long. */
function ifAnswered<Answer>(asking: Promise<Answer>): Promise<Answer | undefined> {
  return Promise.race([asking.catch(() => undefined), sleep(storePatienceMs, undefined, { ref: false })]);
}

function countRefusals(app: FastifyInstance, registry: Registry): void {
  const refusals = new Counter({
    name: "journalfs_refusals_total",
    help: "Requests that were refused or failed, by the code of their error",
    labelNames: ["operation", "code"],
    registers: [registry],
  });
  // Prometheus sees no increase in a series that begins at 1, so each begins at 0.
  for (const operation of ["append", "other"]) for (const code of errorCodes) refusals.inc({ operation, code }, 0);
  app.addHook("onError", (request, _reply, error, done) => {
    const isAppend = request.method === "POST" && request.routeOptions.url?.endsWith("/entries");
    refusals.inc({ operation: isAppend ? "append" : "other", code: toJournalError(error, request).code });
    done();
  });
}

function attesterGauges(registry: Registry): (attesters: readonly AttesterStatus[]) => void {
  const gauge = (name: string, help: string): Gauge =>
    new Gauge({ name: `journalfs_attester_${name}`, help, labelNames: ["kind", "name"], registers: [registry] });
  const seals = gauge(
    "seals_behind",
    "Seals that a witness, their quorum or the time-stamp authority has not vouched for",
  );
  const seconds = gauge("seconds_behind", "How long the oldest of those seals has waited");
  const failing = gauge("failing", "1 if the last try failed");
  return (attesters) => {
    for (const each of [seals, seconds, failing]) each.reset();
    for (const { kind, name, seals_behind, seconds_behind, problem } of attesters) {
      seals.set({ kind, name }, seals_behind);
      seconds.set({ kind, name }, seconds_behind);
      failing.set({ kind, name }, Number(problem !== null));
    }
  };
}

/** On Linux, Node reads it from /proc, which a sandbox may lack. */
function residentBytes(): number {
  try {
    return process.memoryUsage.rss();
  } catch {
    return Number.NaN;
  }
}
