// The keyboard. A view's keys come before the frame's.
import { useLayoutEffect, useRef } from "preact/hooks";

/** @typedef {Record<string, false | undefined | null | (() => any)>} Keys */

/** @type {{current: Keys}[]} */
const layers = [];

/** Only these do their work again while they are held down. */
const REPEATING = ["j", "k", "J", "K", "ArrowDown"];

/** @param {Keys} keys @param {{isFrame?: boolean}} options */
export function useKeys(keys, { isFrame = false } = {}) {
  const layer = useRef(keys);
  layer.current = keys;
  useLayoutEffect(() => {
    layers.splice(isFrame ? layers.length : 0, 0, layer);
    return () => void layers.splice(layers.indexOf(layer), 1);
  }, []);
}

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented;
  if (isTaken || document.querySelector("dialog")) return;
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") target.blur();
    return;
  }

  const command = layers.map((layer) => layer.current[event.key]).find(Boolean);
  if (!command) return;
  event.preventDefault();
  if (!event.repeat || REPEATING.includes(event.key)) command();
});
