import { chromium } from "playwright-core";
import { execute } from "./processes.js";

/** The system's Chromium, or the one that CHROMIUM names. */
export async function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? (await execute("which", ["chromium"])).stdout.trim();
  return chromium.launch({ executablePath });
}
