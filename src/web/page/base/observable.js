// A value that outlives components, and draws those again that use it.
import { useLayoutEffect, useState } from "preact/hooks";

/** @template T @param {T} value */
export function observable(value) {
  /** @type {Set<() => void>} */
  const listeners = new Set();
  return {
    get: () => value,
    /** @param {T} next */
    set(next) {
      if (next === value) return;
      value = next;
      for (const listener of [...listeners]) listener();
    },
    use() {
      const [, redraw] = useState({});
      const drawn = value;
      useLayoutEffect(() => {
        const listener = () => redraw({});
        listeners.add(listener);
        if (drawn !== value) listener();
        return () => void listeners.delete(listener);
      }, [listeners]);
      return value;
    },
  };
}
