import { printable } from "./transcript.js";

// A notebook reads text between two dollar signs as mathematics.
export const escapeHtml = (text: string) => printable(text).replace(/[&<>"'$]/g, (char) => `&#${char.charCodeAt(0)};`);
