// node mocked.mjs <mock> <before | after> <address>: installs a mock before or after the package is first used.
const [name, when, baseURL] = process.argv.slice(2);
const path = "/chat/completions";
let fake;
const answer = async (body) => (await fake.fetch(baseURL + path, { method: "POST", body })).text();

const MOCKS = {
  async msw() {
    const [{ http }, { setupServer }] = await Promise.all([import("msw"), import("msw/node")]);
    setupServer(
      http.post(baseURL + path, async ({ request }) => new Response(await answer(await request.text()))),
    ).listen();
  },
  async nock() {
    const { default: nock } = await import("nock");
    nock(baseURL)
      .persist()
      .post(path)
      .reply(200, (_path, body) => answer(JSON.stringify(body)));
  },
  async MockAgent() {
    const { MockAgent, setGlobalDispatcher } = await import("undici");
    const agent = new MockAgent();
    agent
      .get(baseURL)
      .intercept({ path, method: "POST" })
      .reply(200, ({ body }) => answer(body))
      .persist();
    setGlobalDispatcher(agent);
  },
  fetch() {
    globalThis.fetch = async (_url, { body }) => new Response(await answer(body));
  },
};

if (when === "before") await MOCKS[name]();
const { converse } = await import("./conversation.mjs");
fake = await (await import("deepseek-tool-loop/testing")).startFakeDeepSeek();
if (when === "after") {
  await converse(fake.settings);
  await MOCKS[name]();
}
console.log(JSON.stringify(await converse({ configuration: { baseURL } })));
