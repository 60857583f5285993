// Gathering times, and printing the median and the worst of each.
export const ROUNDS = 9;

/** @type {Map<string, number[]>} */
const times = new Map();

export function note(name, milliseconds) {
  times.set(name, [...(times.get(name) ?? []), milliseconds]);
}

export async function timed(name, work) {
  const began = performance.now();
  await work();
  note(name, performance.now() - began);
}

export function report() {
  for (const [name, list] of times) {
    list.sort((one, other) => one - other);
    console.log(`- The page, ${name}: ${list[list.length >> 1].toFixed(0)} ms, and at worst ${list.at(-1).toFixed(0)}.`);
  }
}
