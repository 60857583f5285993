// What has been typed and not sent. It is stored for each project, so it outlasts a reload and a restart of the server.
import { observable } from "./observable.js";
import { projectId } from "./server.js";

/** @type {Map<string, ReturnType<typeof observable<any>>>} */
const drafts = new Map();

/** Its value is null while nothing is typed. @param {string} name */
export function draft(name) {
  const key = `draft ${projectId()} ${name}`;
  const value = drafts.get(key) ?? observable(JSON.parse(localStorage.getItem(key) ?? "null"));
  drafts.set(key, value);
  return {
    ...value,
    /** @param {any} typed */
    set(typed) {
      value.set(typed);
      if (typed === null) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(typed));
    },
  };
}

// Another tab has typed, or has sent it.
addEventListener("storage", ({ key, newValue }) => drafts.get(key ?? "")?.set(JSON.parse(newValue ?? "null")));
