// A reporter for `node --test`. With CI set, a test that skips fails the run.
export default async function* (events) {
  for await (const { type, data } of events) {
    if (process.env.CI && type === "test:pass" && data.skip !== undefined) {
      process.exitCode = 1;
      yield `With CI set, no test may skip: ${data.name}\n`;
    }
  }
}
