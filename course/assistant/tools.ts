import { type ToolRuntime, tool } from "@langchain/core/tools";
import { add, multiply } from "deepseek-tool-loop";
import { z } from "zod";

type Runtime = ToolRuntime<unknown, { userId: string }>;

// There is no context when the tools are tried with the ask command.
const notes = new Map<string | undefined, string[]>();
const notesOf = ({ context }: Runtime) => notes.get(context?.userId) ?? [];

const saveNote = tool(
  ({ text }, runtime: Runtime) => {
    notes.set(runtime.context?.userId, [...notesOf(runtime), text]);
    return "Saved.";
  },
  {
    name: "save_note",
    description: "Save a note for the user. Use it when they ask you to remember something.",
    schema: z.object({ text: z.string().describe("What to remember") }),
  },
);

const readNotes = tool((_, runtime: Runtime) => notesOf(runtime).join("\n") || "There are no notes.", {
  name: "read_notes",
  description: "Read all of the user's notes.",
  schema: z.object({}),
  metadata: { annotations: { readOnlyHint: true } },
});

export const tools = [add, multiply, saveNote, readNotes];
