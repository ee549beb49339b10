import { once } from "node:events";
import { type IncomingMessage, type ServerResponse, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Handler, Listen } from "../../testing/fake-server/script.js";
export { openRecording } from "../../testing/recordings/open.js";

/** Serves `handle` on a free loopback port, without holding the process open. */
export const listen: Listen | undefined = async (handle) => {
  const server = createServer((incoming, outgoing) => {
    relay(handle, incoming, outgoing).catch(() => outgoing.destroy());
  });
  server.on("connection", (socket) => socket.unref());
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }).unref(), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
};

async function relay(handle: Handler, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const gone = new AbortController();
  outgoing.on("close", () => outgoing.writableFinished || gone.abort());
  let body = "";
  for await (const text of incoming.setEncoding("utf8")) body += text;
  const { method = "", url = "" } = incoming;
  const response = await handle({ method, url, signal: gone.signal, text: () => Promise.resolve(body) });
  outgoing.writeHead(response.status, Object.fromEntries(response.headers));
  // Each piece is flushed before the next is read, so a broken stream delivers what came before the break.
  for await (const piece of response.body ?? []) await new Promise((flushed) => outgoing.write(piece, flushed));
  outgoing.end();
}
