import { v5 } from "@langchain/core/utils/uuid";
import { stableJson } from "../../support/json.js";

// Threads store these, so neither this number nor the text that is hashed may change.
const NAMESPACE = "6f1c0c5e-6a0b-4d0e-9a53-0d6f3b7e2c41";

/** A UUID that is the same for the same values. */
export const fingerprint = (...values: unknown[]): string => v5(stableJson(values), NAMESPACE);
