import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { typescriptLanguage } from "@codemirror/lang-javascript";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { Annotation, Compartment } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  code: string;
  label: string;
  /** A line to light: the one that runs, or the one that failed. */
  mark?: { line: number; kind: "current" | "failed" } | undefined;
  onChange(code: string): void;
  onRun(): void;
}

const fromOutside = Annotation.define<true>();
const changing = new Compartment();

function decorate(view: EditorView, { mark, label }: Props) {
  const { doc } = view.state;
  const lines =
    mark && mark.line <= doc.lines
      ? [Decoration.line({ class: `line-${mark.kind}` }).range(doc.line(mark.line).from)]
      : [];
  return [EditorView.decorations.of(Decoration.set(lines)), EditorView.contentAttributes.of({ "aria-label": label })];
}

export function Editor(props: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const run = () => (latest.current.onRun(), true);
    view.current = new EditorView({
      parent: parent.current!,
      doc: props.code,
      extensions: [
        // Tab is left alone, so that the keyboard can always leave the editor.
        keymap.of([{ key: "Shift-Enter", run }, { key: "Mod-Enter", run }, ...defaultKeymap, ...historyKeymap]),
        [EditorView.lineWrapping, lineNumbers(), history(), indentOnInput(), bracketMatching()],
        [typescriptLanguage, syntaxHighlighting(classHighlighter)],
        changing.of([]),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          const isTyped = docChanged && !transactions.some((each) => each.annotation(fromOutside));
          if (isTyped) latest.current.onChange(state.doc.toString());
        }),
      ],
    });
    return () => view.current!.destroy();
  }, []);

  useLayoutEffect(() => {
    const editor = view.current!;
    const { doc } = editor.state;
    if (doc.toString() !== props.code) {
      editor.dispatch({ changes: { from: 0, to: doc.length, insert: props.code }, annotations: fromOutside.of(true) });
    }
    editor.dispatch({ effects: changing.reconfigure(decorate(editor, props)) });
  }, [props.code, props.label, props.mark?.line, props.mark?.kind]);

  return <div class="editor" ref={parent} />;
}
