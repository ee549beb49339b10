// Installs the packed package and each runtime into a temporary project. It needs micromamba and Chromium.
import { startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { build } from "esbuild";
import { once } from "node:events";
import { cpSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { launchChromium } from "../chromium.js";
import { ROOT, execute, folderWith } from "../processes.js";

const TEN_MINUTES = 600_000;
const RUN = {
  transcript: expect.stringMatching(
    /tool #1 multiply: "6"\ntool #2 add: "15"\nassistant: "3 × 2 = 6，11 \+ 4 = 15。"$/,
  ),
  streamed: "3 × 2 = 6，11 + 4 = 15。",
};
const NODE_VERSIONS = ["20.19", "24", "26"];
const project = folderWith();
const nodeOf = (version) => join(project, `node${version}/bin/node`);
const binary = (name) => join(project, "node_modules/.bin", name);
let server, baseURL, arrived;

async function succeed(program, args, cwd = project, variables = {}) {
  const env = { DEEPSEEK_OFFLINE: "", DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1", ...variables };
  const { code, stdout, stderr } = await execute(program, args, { cwd, env });
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}

async function bundle(entry, options) {
  const settings = { absWorkingDir: project, entryPoints: [entry], bundle: true, format: "esm", write: false };
  return (await build({ ...settings, ...options })).outputFiles[0].text;
}

/** Both loops gave the article's answer on each of two servers, one of them ours on loopback. */
function expectConversations(runs) {
  expect(runs).toEqual(Array(4).fill(RUN));
  expect(arrived).toHaveLength(4);
}

beforeAll(async () => {
  // From a clone, since packing builds anew and other tests are using dist/.
  const clone = join(folderWith(), "clone");
  await succeed("git", ["clone", ROOT, clone]);
  await succeed("ln", ["-s", join(ROOT, "node_modules")], clone);
  const tarball = (await succeed("npm", ["pack", "--silent"], clone)).trim().split("\n").at(-1);
  await succeed("npm", [
    "install",
    join(clone, tarball),
    "bun@1",
    "deno@2",
    "workerd@1",
    "msw@2",
    "nock@14",
    "undici8@npm:undici@8",
  ]);
  for (const version of NODE_VERSIONS) {
    const where = ["--prefix", join(project, `node${version}`), "--override-channels", "--channel", "conda-forge"];
    await succeed("micromamba", ["create", "--yes", "--quiet", ...where, `nodejs=${version}`]);
  }
  cpSync(join(ROOT, "test/system/runtimes"), project, { recursive: true });

  // It also serves an empty page, so that the browser's requests have the same origin.
  const fake = await startFakeDeepSeek({ inProcess: true });
  server = createServer((request, response) => {
    if (request.method !== "POST") return void response.setHeader("content-type", "text/html").end();
    arrived.push(request.headers);
    void text(request)
      .then((body) => fake.fetch(fake.url + request.url, { method: "POST", body }))
      .then(async (reply) => response.end(await reply.text()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  baseURL = `http://127.0.0.1:${server.address().port}`;
  writeFileSync(join(project, ".env"), `DEEPSEEK_BASE_URL=${baseURL}\n`);
  // As a proxy, it leads every tunnel back to itself.
  server.on("connect", (_request, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const inner = connect(server.address().port, "127.0.0.1").on("error", () => {});
    socket
      .on("error", () => {})
      .pipe(inner)
      .pipe(socket);
  });
}, TEN_MINUTES);
beforeEach(() => void (arrived = []));
afterAll(() => void server?.close());

describe.each(NODE_VERSIONS)("Node %s", (version) => {
  test("runs the article, on the tuned path", async () => {
    expect(await succeed(nodeOf(version), ["--version"])).toMatch(`v${version}.`);
    expectConversations(JSON.parse(await succeed(nodeOf(version), ["script.mjs"])));
    // Node's fetch adds this header to every request.
    expect(arrived.filter((headers) => "sec-fetch-mode" in headers)).toEqual([]);
  });

  test.each(["", "undici8"].flatMap((undici) => ["", "wrapped"].map((wrapped) => [undici, wrapped])))(
    "with %j imported and %j fetch, HTTP_PROXY is used, and only our own timeout applies",
    async (undici, wrapped) => {
      const variables = { HTTP_PROXY: baseURL, http_proxy: baseURL, NO_PROXY: "", no_proxy: "" };
      const { runs, limits } = JSON.parse(
        await succeed(nodeOf(version), ["proxied.mjs", undici, wrapped], project, variables),
      );
      expect([runs, limits]).toEqual([Array(4).fill(RUN), [0]]);
      expect(new Set(arrived.map(({ host }) => host))).toEqual(new Set(["model.invalid", new URL(baseURL).host]));
      // Only fetch adds this header.
      expect(new Set(arrived.map((headers) => "accept-language" in headers))).toEqual(new Set([wrapped !== ""]));
    },
  );

  test("runs the article from an esbuild ESM bundle, with no packages beside it", async () => {
    const folder = folderWith({
      "bundle.mjs": await bundle("script.mjs", { platform: "node" }),
      ".env": `DEEPSEEK_BASE_URL=${baseURL}`,
    });
    expectConversations(JSON.parse(await succeed(nodeOf(version), ["bundle.mjs"], folder)));
  });

  test.each(["msw", "nock", "MockAgent", "fetch"].flatMap((mock) => ["before", "after"].map((when) => [mock, when])))(
    "under %s, installed %s our first request, nothing reaches the real server",
    async (mock, when) => {
      expect(JSON.parse(await succeed(nodeOf(version), ["mocked.mjs", mock, when, baseURL]))).toEqual([RUN, RUN]);
      expect(arrived).toEqual([]);
    },
  );
});

test.each([
  ["Bun", "bun", []],
  ["Deno", "deno", ["run", "--allow-net=127.0.0.1", "--allow-read", "--allow-env", "--allow-sys=homedir"]],
])("%s runs the article", async (_, name, args) => {
  expectConversations(JSON.parse(await succeed(binary(name), [...args, "script.mjs"])));
});

test("workerd runs the article, without Node compatibility", async () => {
  const folder = folderWith({
    "worker.js": await bundle("worker.mjs", { conditions: ["workerd", "worker", "browser"] }),
    "config.capnp": `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (services = [
        (name = "main", worker = (
          modules = [(name = "worker", esModule = embed "worker.js")],
          compatibilityDate = "2025-01-01",
          bindings = [(name = "BASE_URL", text = "${baseURL}")],
          globalOutbound = "server")),
        (name = "server", external = (address = "${new URL(baseURL).host}", http = ()))]);`,
  });
  expectConversations(JSON.parse(await succeed(binary("workerd"), ["test", "config.capnp"], folder)));
});

test("Chromium runs the article, from a bundle with no shim", async () => {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(baseURL);
    await page.addScriptTag({ content: await bundle("conversation.mjs", { format: "iife", globalName: "app" }) });
    expectConversations(await page.evaluate("app.converseTwice(location.origin)"));
  } finally {
    await browser.close();
  }
});
