import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { Database } from "../store/database.js";
import { openDriver } from "../store/open-driver.js";

/** Where the sockets and the data of a MySQL server are, if it runs on this machine. */
export async function localServerFiles(url: string): Promise<{ sockets: string[]; dataFolder: string | undefined }> {
  const { parseMysqlUrl } = await import("../store/mysql/mysql-url.js");
  const { options } = parseMysqlUrl(url);
  const database = new Database(await openDriver(url));
  try {
    const sql = "show variables where variable_name in ('socket', 'mysqlx_socket', 'datadir')";
    const rows = await database.allUnlessAway<{ Variable_name: string; Value: string }>({ sql, parameters: [] });
    const values = new Map(rows.map((row) => [row.Variable_name, row.Value]));
    const sockets = [options.socketPath, values.get("socket"), values.get("mysqlx_socket")];
    const local = sockets.filter((path) => path !== undefined).filter(isSocket);
    const dataFolder = values.get("datadir") ?? "";
    // A server with no socket here is on another machine, or in a container, and its paths mean nothing here.
    return { sockets: local, dataFolder: local.length > 0 && isAbsolute(dataFolder) ? dataFolder : undefined };
  } finally {
    await database.driver.close();
  }
}

export function isSocket(path: string): boolean {
  try {
    return statSync(path).isSocket();
  } catch {
    return false;
  }
}
