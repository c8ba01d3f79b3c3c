/** Resolves at the first signal to stop. The listeners stay, so that a second one cannot cut a commit's reply short. */
export function stopSignalled(): Promise<unknown> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
  });
}
