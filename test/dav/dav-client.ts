import type { TestServer } from "../support/server.js";
import { entriesOf } from "../support/store.js";

export const line = (text: string | number) => `${JSON.stringify({ type: "note", text })}\n`;
export const lockInfo =
  '<lockinfo xmlns="DAV:"><lockscope><exclusive/></lockscope><locktype><write/></locktype><owner>a&lt;b</owner></lockinfo>';

export function davClient(server: TestServer, token?: string) {
  async function send(method: string, path: string, body?: string | Buffer, headers: Record<string, string> = {}) {
    const authorization = `Bearer ${token ?? server.token}`;
    const response = await server.fetch(`/dav/${path}`, { method, body, headers: { authorization, ...headers } });
    return { status: response.status, headers: response.headers, text: await response.text() };
  }
  return {
    send,
    read: async (path: string) => (await send("GET", path)).text,
    put: async (path: string, body: string | Buffer, headers = {}) => (await send("PUT", path, body, headers)).status,
    async list(path: string) {
      const { text } = await send("PROPFIND", path, undefined, { depth: "1" });
      return Array.from(text.matchAll(/<D:href>\/dav\/(.*?)</g), (match) => match[1]);
    },
  };
}

export async function textsIn(server: TestServer, id: string) {
  return (await entriesOf(server.store.api, id)).map(({ summary }) => summary.text);
}
