// Numbers and times in words.

export const STATUSES = { backlog: "Backlog", todo: "To do", "in-progress": "In progress", blocked: "Blocked", done: "Done" };
export const PRIORITIES = ["critical", "high", "medium", "low"];

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** In its two largest units, such as `3d 12h`. @param {number} seconds */
export function duration(seconds) {
  /** @type {[string, number][]} */
  const units = [["d", 86400], ["h", 3600], ["m", 60], ["s", 1]];
  const place = units.findIndex(([, size]) => seconds >= size);
  if (place < 0) return "0s";
  const [[unit, size], [lesserUnit, lesserSize] = ["", 1]] = units.slice(place);
  const rounded = Math.round(seconds / lesserSize) * lesserSize;
  if (place > 0 && rounded >= units[place - 1][1]) return duration(rounded);
  const rest = (rounded % size) / lesserSize;
  return `${Math.floor(rounded / size)}${unit}${rest ? ` ${rest}${lesserUnit}` : ""}`;
}

/** @param {string} time @param {string} now */
export const age = (time, now) => duration((Date.parse(now) - Date.parse(time)) / 1000);

/** The money if workers gave any, and the tokens that came without a price. @param {any} usage */
export function cost(usage) {
  if (!usage) return "";
  const money = usage.cost_usd !== null && `$${usage.cost_usd.toFixed(2)}`;
  const tokens = usage.unpriced_tokens > 0 && `${usage.unpriced_tokens.toLocaleString("en", { notation: "compact" })} tokens`;
  return [money, tokens].filter(Boolean).join(" + ");
}

/** Characters that would hide or reorder what someone is about to approve are spelled out. @param {string} text */
export const visible = (text) => text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);

/** What a program printed, without the codes that colour a terminal. @param {string} text */
// eslint-disable-next-line no-control-regex
export const printed = (text) => visible(text.replace(/\u001b\[[0-9;?]*[a-zA-Z]/g, "").replace(/\r\n?/g, "\n"));

/** @template T @param {T[]} items @param {(item: T) => any} keyOf @returns {Map<any, T[]>} */
export function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}
