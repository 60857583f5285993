// All that is on show is in the address, so that any view can be linked to.
import { observable } from "./observable.js";

export const isExport = document.documentElement.dataset.mode === "export";

/** @returns {{page: string, given: Record<string, string>}} */
function readAddress() {
  const [page, query = ""] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  return { page: page || (isExport ? "board" : "home"), given: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = observable(readAddress());
addEventListener("hashchange", () => route.set(readAddress()));

/** @param {Record<string, any>} given */
export const queryOf = (given) => String(new URLSearchParams(Object.entries(given).filter(([, value]) => value)));

/** The past stays in view until it is left. @param {string} page @param {Record<string, any>} given */
export function href(page, given = {}) {
  const query = queryOf({ at: route.get().given.at, ...given });
  return `#/${page}${query && "?"}${query}`;
}

/** This page, with these settings changed. @param {Record<string, any>} changes */
export function hrefWith(changes) {
  const { page, given } = route.get();
  return href(page, { ...given, ...changes });
}

/** Changes settings without a step in the browser's history. @param {Record<string, any>} changes */
export function adjust(changes) {
  history.replaceState(null, "", hrefWith(changes));
  route.set(readAddress());
}

/** @param {string} address */
export function go(address) {
  location.assign(address);
  route.set(readAddress());
}

export const isReadOnly = () => isExport || Boolean(route.get().given.at);
