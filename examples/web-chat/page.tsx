import { useChat } from "@ai-sdk/react";
import { DefaultChatTransport, type DynamicToolUIPart, type UIMessage } from "ai";
import { useEffect } from "react";
import { createRoot } from "react-dom/client";

type History = { messages: UIMessage[]; isScripted: boolean; isInMemory: boolean };
const loadHistory = async (): Promise<History> => (await fetch("/api/history")).json();

const transport = new DefaultChatTransport({
  prepareSendMessagesRequest: ({ messages }) => ({ body: { messages: messages.slice(-1) } }),
});

// A small refund in the same reply waits too, and has no verdict to give.
const hasAllVerdicts = ({ messages }: { messages: UIMessage[] }) => {
  const states = messages.at(-1)?.parts.map((part) => "state" in part && part.state) ?? [];
  return states.includes("approval-responded") && !states.includes("approval-requested");
};

type CallProps = { part: DynamicToolUIPart; isBusy: boolean; answer: (id: string, approved: boolean) => void };

function Call({ part, isBusy, answer }: CallProps) {
  return (
    <div className={`call ${part.state}`}>
      <code>{`${part.toolName}(${JSON.stringify(part.input ?? {})})`}</code>
      {part.state === "approval-requested" ? (
        <p>
          <button disabled={isBusy} onClick={() => answer(part.approval.id, true)}>
            Approve
          </button>
          <button disabled={isBusy} onClick={() => answer(part.approval.id, false)}>
            Refuse
          </button>
        </p>
      ) : (
        <p>{(part.output as string) ?? part.errorText ?? (isBusy ? "Running…" : "No result yet.")}</p>
      )}
    </div>
  );
}

function Chat({ history }: { history: History }) {
  const chat = useChat({ messages: history.messages, transport, resume: true, sendAutomaticallyWhen: hasAllVerdicts });
  const { messages, setMessages, status, error } = chat;
  const isBusy = status === "submitted" || status === "streaming";
  const answer = (id: string, approved: boolean) => void chat.addToolApprovalResponse({ id, approved });

  // The thread is the truth. After each run, however it ended, show what was stored.
  useEffect(() => {
    let isCurrent = !isBusy;
    if (isCurrent) loadHistory().then((stored) => isCurrent && setMessages(stored.messages), console.error);
    return () => void (isCurrent = false);
  }, [isBusy, setMessages]);
  useEffect(() => {
    scrollTo(0, document.body.scrollHeight);
  }, [messages]);

  function send(form: FormData) {
    const text = (form.get("question") as string).trim();
    if (text) void chat.sendMessage({ text });
  }

  // React shows every string as text, so nothing from the model or a tool can become HTML.
  return (
    <main>
      <h1>Tea shop support</h1>
      <p className="note">
        {history.isScripted && "A script plays the model. Set DEEPSEEK_API_KEY for the real one. "}
        {history.isInMemory && "This chat is kept in memory. Set POSTGRES_URL to keep it over a restart. "}
        Try “List my orders”, “Refund A1”, and “Refund A2”, which is large and needs your approval.
      </p>
      <div role="log">
        {messages.map(({ id, role, parts }) => (
          <article key={id} className={role}>
            {parts.map((part, index) =>
              part.type === "dynamic-tool" ? (
                <Call key={index} part={part} isBusy={isBusy} answer={answer} />
              ) : (
                "text" in part &&
                part.text && (
                  <p key={index} className={part.type}>
                    {part.text}
                  </p>
                )
              ),
            )}
          </article>
        ))}
      </div>
      {error && <p role="alert">{error.message}</p>}
      <form action={send}>
        <input name="question" aria-label="Your question" placeholder="Your question" autoComplete="off" />
        <button disabled={isBusy}>Send</button>
        <button type="button" disabled={!isBusy} onClick={() => void chat.stop()}>
          Stop
        </button>
      </form>
    </main>
  );
}

const root = document.querySelector("#root")!;
loadHistory().then(
  (history) => createRoot(root).render(<Chat history={history} />),
  () => (root.textContent = "The chat could not be loaded. Reload the page to try again."),
);
