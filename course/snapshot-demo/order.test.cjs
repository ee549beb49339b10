const { SafeChatDeepSeek, runManual } = require("deepseek-tool-loop");
const { startFakeDeepSeek } = require("deepseek-tool-loop/testing");
const { order } = require("./order.cjs");

test("two teas", async () => {
  const calls = [{ name: "order", args: { item: "tea", count: 2 } }];
  const fake = await startFakeDeepSeek({ script: [{ calls }, "Done."] });
  const model = new SafeChatDeepSeek(fake.settings);

  const { messages } = await runManual({ model, tools: [order], messages: "Two teas." });
  await fake.close();

  expect(messages).toMatchSnapshot();
});
