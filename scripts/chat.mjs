// Installs what examples/web-chat needs, and starts it. With --install, it only installs.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { installIfNeeded } from "./install.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

// This also builds the package. Packages that are already here stay, since another program may be using them.
if (!existsSync(here("../node_modules"))) installIfNeeded(here(".."));
// The example finds its peers in our own node_modules, so there is one copy of LangChain.
installIfNeeded(here("../examples/web-chat"), "--omit=peer", "--ignore-scripts");

if (!process.argv.includes("--install")) {
  (await import("tsx/esm/api")).register({ tsconfig: false });
  await import("../examples/web-chat/server.ts");
}
