import { brief } from "../../../course/checks/mistake.ts";
import { type MessageView, viewConversation } from "../../../src/display/view.js";

/** Something that is no message gets its type as its role. LangChain would take a string for the user's words. */
function asMessage(item: unknown): unknown {
  const standIn = (role: string) => ({ role, content: item instanceof Promise ? "…" : brief(item, 200) });
  if (item instanceof Promise) return standIn("promise");
  if (typeof item !== "object" || item === null) return standIn(typeof item);
  try {
    viewConversation([item]);
    return item;
  } catch {
    return standIn(Array.isArray(item) ? "array" : "object");
  }
}

/** A learner's array, whatever it holds. */
export const viewArray = (items: unknown[]): MessageView[] => viewConversation(Array.from(items, asMessage));
