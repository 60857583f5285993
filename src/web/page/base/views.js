// Reading views, from the server or from an export's files, and keeping them current.
import { useEffect } from "preact/hooks";

import { observable } from "./observable.js";
import { isExport, queryOf, route } from "./route.js";
import { generation, request } from "./server.js";

const KEPT_VIEWS = 40;

let noteFirstView = () => {};
/** @type {Promise<void>} */
const firstView = new Promise((resolve) => (noteFirstView = () => void setTimeout(resolve)));

/** @typedef {{data?: any, refusal?: import("./server.js").Refusal, generation?: number}} Reading */

/** An export's views are scripts, since a page that is opened as a file may fetch nothing. @param {string} name */
export function exported(name) {
  return new Promise((resolve, reject) => {
    window["runnrrData"] = (_, view) => Object.assign(document.currentScript ?? {}, { view });
    const script = document.createElement("script");
    script.src = `data/${encodeURIComponent(name)}.js`;
    script.onload = () => resolve(script["view"]);
    script.onerror = () => reject({ message: `There is no page '${name}'.` });
    document.head.append(script);
  });
}

/** One view. A slow one is never asked for twice at once. @param {() => Promise<any>} fetchIt @param {boolean} isFixed */
function source(fetchIt, isFixed) {
  const reading = observable(/** @type {Reading} */ ({}));
  let isBusy = false;

  async function read() {
    if (isBusy) return;
    isBusy = true;
    const asked = generation.get();
    const outcome = await fetchIt().then(
      (data) => ({ data }),
      // What is on show stays while the server is away.
      (refusal) => ({ refusal, data: refusal.code && refusal.code !== "DENIED" ? undefined : reading.get().data }),
    );
    isBusy = false;
    reading.set({ ...outcome, generation: asked });
    noteFirstView();
    if (asked !== generation.get()) catchUp();
  }

  function catchUp() {
    const { data, generation: readAt } = reading.get();
    if (generation.get() > 0 && readAt !== generation.get() && !(isFixed && data)) read();
  }
  return { reading, read, catchUp };
}

/** @type {Map<string, ReturnType<typeof source>>} The most recently used comes last. */
const sources = new Map();
const NOTHING = { reading: observable(/** @type {Reading} */ ({})), read: async () => {}, catchUp() {} };

/** @param {string} name @param {Record<string, string>} given */
function sourceOf(name, given) {
  const { at } = route.get().given;
  const path = `${encodeURIComponent(name)}?${queryOf({ at, ...given })}`;
  const found = sources.get(path) ?? source(() => (isExport ? exported(name) : request(path)), isExport || Boolean(at));
  sources.delete(path);
  sources.set(path, found);
  if (sources.size > KEPT_VIEWS) sources.delete(sources.keys().next().value ?? "");
  return found;
}

/**
 * A view as it was last read. With no name, nothing. `every` gives the milliseconds between readings of a view that
 * changes without a commit, such as a worker's output. One that `isAside` does not hold up the page's first view.
 * @param {string | false | null | undefined} name
 * @param {{given?: Record<string, string>, every?: (data: any) => number | false, isAside?: boolean}} options
 */
export function useView(name, { given = {}, every, isAside = false } = {}) {
  const view = name ? sourceOf(name, given) : NOTHING;
  const now = generation.use();
  const reading = view.reading.use();
  if (!isAside) view.catchUp();
  useEffect(() => void (isAside && firstView.then(view.catchUp)), [view, now]);

  const pause = reading.data && every?.(reading.data);
  useEffect(() => {
    const timer = pause && setInterval(() => document.hidden || view.read(), pause);
    return () => clearInterval(timer);
  }, [view, pause]);
  return { ...reading, isCurrent: reading.generation === now };
}
