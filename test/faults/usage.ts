import { readdirSync, readFileSync } from "node:fs";

export function usageOf(pid: number) {
  const [, kilobytes] = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"));
  return { megabytes: Math.round(Number(kilobytes) / 1000), descriptors: readdirSync(`/proc/${pid}/fd`).length };
}
