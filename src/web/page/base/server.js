// Reaching the server: this tab's project, its token, and following its changes.
//
// Tokens are kept in this origin's storage, one for each project. A cookie would reach every other port of the machine.
import { observable } from "./observable.js";
import { adjust, route } from "./route.js";

const POLL_MILLISECONDS = 200;
const HIDDEN_POLL_MILLISECONDS = 3000;
const PATIENCE_MILLISECONDS = 5000;
const OPEN_THE_LINK = "Open the link that `git runnrr web` printed.";

/** @typedef {{message: string, hint?: string, code?: string, status?: number, [more: string]: any}} Refusal */

export const about = observable({ project: "git runnrr", id: "", agent: "", has_policy: false, version: "" });
/** Why the server cannot be followed. */
export const trouble = observable(/** @type {Refusal | null} */ (null));
/** It grows whenever what was read may be out of date. 0 until the server has been reached. */
export const generation = observable(0);

export const readAgain = () => generation.set(generation.get() + 1);

/** A tab stays with the project that it first showed. */
export const projectId = () => sessionStorage.getItem("project") ?? localStorage.getItem("project") ?? "";

/** @param {string} id */
const tokenOf = (id) => localStorage.getItem(`token ${id}`) ?? "";

/** Rejects with the refusal. @param {string} path @param {{body?: object, token?: string, signal?: AbortSignal}} options */
export async function request(path, { body, token = tokenOf(projectId()), signal } = {}) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const method = body ? "POST" : "GET";
  const response = await fetch(`api/${path}`, { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => {
    throw { message: "The server does not answer.", hint: "Start `git runnrr web`, and open the link that it prints." };
  });
  const answer = await response.json().catch(() => {
    throw { message: `The server answered ${response.status} ${response.statusText}.` };
  });
  if (response.ok) return answer;
  throw response.status === 401 && token === tokenOf(projectId()) ? await whyTurnedAway(answer) : answer;
}

/** @param {Refusal} refusal */
async function whyTurnedAway(refusal) {
  const newest = tokenOf(localStorage.getItem("project") ?? "");
  if (newest === tokenOf(projectId())) return refusal;
  const other = await request("about", { token: newest }).catch(() => null);
  if (!other) return refusal;
  return {
    message: `This tab shows ${about.get().project}, but another project is served here now: ${other.project}.`,
    hint: "Nothing was sent. What you typed is kept until this project is served again.",
  };
}

/** A link's token is kept only once the server has taken it, so an old link shuts no tab out. */
async function takeToken() {
  const { token } = route.get().given;
  if (token === undefined) return null;
  adjust({ token: null });
  if (!/^[0-9a-f]{32}$/.test(token)) return { message: "This link is cut off.", hint: "Copy the whole link that `git runnrr web` printed." };

  const served = await request("about", { token, signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) }).catch((refusal) => ({ refusal }));
  if (served.refusal?.code === "DENIED") return { message: "This link is from an earlier start of the server.", hint: OPEN_THE_LINK };
  if (served.refusal) return served.refusal;

  localStorage.setItem(`token ${served.id}`, token);
  localStorage.setItem("project", served.id);
  sessionStorage.setItem("project", served.id);
  // Nothing of the other project may stay on show.
  if (about.get().id && about.get().id !== served.id) location.reload();
  about.set(served);
  readAgain();
  return null;
}

/** Ages change with the clock alone, so each minute counts as a change. */
const minute = () => Math.floor(Date.now() / 60e3);

const pause = () => new Promise((resume) => setTimeout(resume, document.hidden ? HIDDEN_POLL_MILLISECONDS : POLL_MILLISECONDS));

export async function follow() {
  let badLink = null;
  let readAt = minute();
  for (;;) {
    const before = generation.get();
    badLink = (await takeToken()) ?? badLink;
    if (generation.get() !== before) await pause();
    try {
      const served = await request("about", { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
      sessionStorage.setItem("project", served.id);
      if (served.version !== about.get().version || trouble.get() || readAt !== minute()) {
        about.set(served);
        readAgain();
      }
      readAt = minute();
      badLink = null;
      trouble.set(null);
    } catch (refusal) {
      const cause = badLink ?? refusal;
      if (cause.message !== trouble.get()?.message) trouble.set(cause);
    }
    await pause();
  }
}
