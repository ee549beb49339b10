import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { toBaseMessages, toUIMessageStream } from "@ai-sdk/langchain";
import { serve } from "@hono/node-server";
import { Command } from "@langchain/langgraph";
import { type UIMessage, createUIMessageStreamResponse, isToolUIPart, safeValidateUIMessages } from "ai";
import { type ApprovalRequest, ToolLoopError } from "deepseek-tool-loop";
import { buildSync } from "esbuild";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { getCookie, setCookie } from "hono/cookie";
import { csrf } from "hono/csrf";
import { toUIMessages } from "./history.js";
import { graph, setup } from "./shop.js";

const here = (file: string) => fileURLToPath(new URL(file, import.meta.url));
const bundle = buildSync({ entryPoints: [here("page.tsx")], bundle: true, minify: true, write: false });

type Env = { Variables: { userId: string } };
const app = new Hono<Env>();

app.use(csrf(), bodyLimit({ maxSize: 1_000_000 }), async (c, next) => {
  // Another site can point its own name at this address.
  if (!["127.0.0.1", "localhost"].includes(new URL(c.req.url).hostname)) return c.text("Unknown host.", 403);
  // A random cookie stands for your login. The thread follows from it, never from the request's body.
  const userId = getCookie(c, "visitor") || crypto.randomUUID();
  setCookie(c, "visitor", userId, { httpOnly: true, sameSite: "Lax", maxAge: 30 * 86_400 });
  c.set("userId", userId);
  return next();
});

const threadOf = (c: Context<Env>) => ({ configurable: { thread_id: `web-chat ${c.var.userId}` } });

async function readThread(c: Context<Env>) {
  const { values, tasks, next } = await graph.getState(threadOf(c));
  const pause: ApprovalRequest | undefined = tasks[0]?.interrupts[0]?.value;
  const messages = toUIMessages(values.messages ?? [], pause?.calls.map(({ id }) => id) ?? []);
  return { messages, isUnfinished: next.length > 0 && !pause };
}

/** Stop, or a closed tab, aborts the signal. A refund that has started still ends, and its receipt is kept. */
async function run(c: Context<Env>, input: Parameters<typeof graph.stream>[0]) {
  const config = { ...threadOf(c), context: { userId: c.var.userId }, signal: c.req.raw.signal };
  const stream = await graph.stream(input, { ...config, streamMode: ["values", "messages"] });
  return createUIMessageStreamResponse({ stream: toUIMessageStream(stream) });
}

const approvalsOf = ({ parts }: UIMessage, approved: boolean) =>
  parts
    .filter(isToolUIPart)
    .flatMap((part) =>
      part.state === "approval-responded" && part.approval.approved === approved ? part.toolCallId : [],
    );

// The thread holds the history, so only the last message counts. It is a question, or it holds verdicts.
app.post("/api/chat", async (c) => {
  const body = await c.req.json().catch(() => undefined);
  const checked = await safeValidateUIMessages({ messages: body?.messages });
  if (!checked.success) return c.text("The body must hold the messages of useChat.", 400);
  const last = checked.data.at(-1)!;
  if (last.role === "user") return run(c, { messages: await toBaseMessages([last]) });
  const verdict = { approve: approvalsOf(last, true), refuse: approvalsOf(last, false) };
  if (verdict.approve.length + verdict.refuse.length === 0) return c.text("Send a question or a verdict.", 400);
  return run(c, new Command({ resume: verdict }));
});

// useChat asks this when the page opens. `null` goes on with a turn that was cut off.
app.get("/api/chat/:id/stream", async (c) => ((await readThread(c)).isUnfinished ? run(c, null) : c.body(null, 204)));

app.get("/api/history", async (c) => c.json({ ...setup, ...(await readThread(c)) }));
app.get("/page.js", (c) => c.body(bundle.outputFiles[0]!.text, 200, { "content-type": "text/javascript" }));
app.get("/", (c) => c.html(readFileSync(here("index.html"), "utf8")));

app.onError((error, c) => {
  if ("getResponse" in error) return error.getResponse();
  if (error instanceof ToolLoopError) return c.text(error.message, error.code === "thread_conflict" ? 409 : 400);
  console.error(error);
  return c.text("The server failed. Try again.", 500);
});

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) }, ({ port }) =>
  console.log(`Open http://127.0.0.1:${port}`),
);
