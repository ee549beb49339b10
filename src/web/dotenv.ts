/** There are no files here. */
export const readDotEnv = (): Promise<Record<string, string>> => Promise.resolve({});
