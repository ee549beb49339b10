import type { FakeRequest, ScriptedReply } from "deepseek-tool-loop/testing";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { meaningsOf } from "../../course/meanings.ts";
import { Conversation } from "./conversation.tsx";
import type { MessageView } from "../../src/display/view.js";
import { isJson } from "./is-json.ts";
import { useLanguage, useWords } from "./words.ts";

interface Offered {
  name: string;
  description?: string;
  parameters?: { properties?: Record<string, { type?: string; description?: string; enum?: unknown[] }> };
}

const BLANKS: Record<string, unknown> = { integer: 0, number: 0, boolean: false, array: [], object: {} };

const blankArguments = ({ parameters }: Offered) =>
  `{${Object.entries(parameters?.properties ?? {})
    .map(
      ([key, schema]) =>
        `${JSON.stringify(key)}: ${JSON.stringify(schema.enum?.[0] ?? BLANKS[schema.type ?? ""] ?? "")}`,
    )
    .join(", ")}}`;

/** Shows a request as the model gets it, and takes the reply from the learner. */
export function BeTheModel(props: {
  request: FakeRequest;
  messages: MessageView[];
  onReply(reply: ScriptedReply): void;
}) {
  const words = useWords();
  const [text, setText] = useState("");
  const [calls, setCalls] = useState<{ name: string; args: string; isMadeUp?: boolean }[]>([]);
  const form = useRef<HTMLFormElement>(null);
  const tools = ((props.request.tools ?? []) as { function?: Offered }[]).flatMap((tool) => tool.function ?? []);
  useLayoutEffect(() => {
    ([...form.current!.querySelectorAll("input")].at(-1) ?? form.current!).focus({ preventScroll: true });
    form.current!.querySelector(".primary")!.scrollIntoView({ block: "nearest" });
  }, [calls.length]);

  const errors = props.messages.flatMap(({ result, text: said }) => (result?.failed ? said : []));
  const meanings = meaningsOf(errors.join("\n"), useLanguage()).join("\n");
  const send = (event: Event) => {
    event.preventDefault();
    props.onReply({ text, calls: calls.map(({ name, args }) => ({ name, args })) });
  };
  return (
    <form class="be-the-model" ref={form} tabIndex={-1} aria-label={words.beTheModel} onSubmit={send}>
      <h3>{words.youReceived}</h3>
      <Conversation messages={props.messages} />
      {meanings && <p class="note meaning">{meanings}</p>}
      <details>
        <summary>{words.rawRequest}</summary>
        <pre>{JSON.stringify(props.request, null, 2)}</pre>
      </details>

      <h3>{words.yourReply}</h3>
      <div class="offered">
        {tools.map((tool) => (
          <button
            key={tool.name}
            type="button"
            onClick={() => setCalls([...calls, { name: tool.name, args: blankArguments(tool) }])}
          >
            <b>{words.askFor(tool.name)}</b>
            <small>{tool.description}</small>
            {Object.entries(tool.parameters?.properties ?? {}).map(([key, { type, description }]) => (
              <small key={key}>
                <code>{`${key}: ${type ?? "any"}`}</code> {description}
              </small>
            ))}
          </button>
        ))}
        <button
          type="button"
          onClick={() => setCalls([...calls, { name: "no_such_tool", args: "{}", isMadeUp: true }])}
        >
          <b>{words.askForOther}</b>
          <small>{words.madeUpTool}</small>
        </button>
      </div>
      {calls.map((call, index) => (
        <div key={index} class="draft-call">
          {call.isMadeUp ? (
            <input
              required
              aria-label={words.toolName}
              value={call.name}
              spellcheck={false}
              autocapitalize="off"
              onInput={({ currentTarget }) => setCalls(calls.with(index, { ...call, name: currentTarget.value }))}
            />
          ) : (
            <code>{call.name}</code>
          )}
          <input
            aria-label={words.argumentsOf(call.name)}
            value={call.args}
            spellcheck={false}
            autocapitalize="off"
            onInput={({ currentTarget }) => setCalls(calls.with(index, { ...call, args: currentTarget.value }))}
          />
          <button type="button" onClick={() => setCalls(calls.toSpliced(index, 1))}>
            {words.remove}
          </button>
          {!isJson(call.args) && <small>{words.notJson}</small>}
        </div>
      ))}
      <textarea
        rows={2}
        aria-label={words.orWrite}
        placeholder={words.orWrite}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      <button class="primary" disabled={calls.length === 0 && !text.trim()}>
        {words.send}
      </button>
    </form>
  );
}
