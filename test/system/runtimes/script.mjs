import { openEndpoint } from "deepseek-tool-loop";
import { converseTwice } from "./conversation.mjs";

// The address is in .env.
const { settings } = await openEndpoint();
console.log(JSON.stringify(await converseTwice(settings.configuration.baseURL)));
