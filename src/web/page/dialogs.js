// Asking the person something, and carrying out an action with whatever the rules ask for on the way.
import { forgetViews, request } from "./data.js";
import { h } from "./dom.js";
import { button, explained, sentence } from "./parts.js";
import { href, redraw } from "./route.js";

/** The refusals that a reason gets past. */
const OVERRIDABLE = ["BLOCKED", "ALREADY_CLAIMED", "CLAIM_LAPSED", "DROPPED_CRITERIA", "REASON_REQUIRED"];

/** @param {string} text */
export function toast(text) {
  const note = h("p", {}, sentence(text));
  document.getElementById("toasts")?.append(note);
  setTimeout(() => note.remove(), 6000);
}

/**
 * Gives the form's values, or nothing if it is dismissed. It stays open until `accept` agrees, so nothing typed is lost.
 * @param {{title: string, body: any, verb?: string | false, accept?: (values: any) => Promise<any>}} parts
 * @returns {Promise<any>}
 */
export function dialog({ title, body, verb, accept = async () => true }) {
  return new Promise((resolve) => {
    let result;
    let isTypedIn = false;
    async function onsubmit(event) {
      event.preventDefault();
      const values = Object.fromEntries(new FormData(event.target));
      submit.disabled = true;
      if (await accept(values)) result = values;
      submit.disabled = false;
      if (result) element.close();
    }
    const onclose = () => (element.remove(), redraw(), resolve(result));
    // The first Esc is ignored once there is something to lose.
    const oninput = () => void (isTypedIn = true);
    const oncancel = (event) => void (isTypedIn && ((isTypedIn = false), event.preventDefault()));
    const submit = h("button.primary", {}, verb);
    const buttons = h("footer", {}, button(verb ? "Cancel" : "Close", () => element.close()), verb && submit);
    const onclick = (event) => event.target.closest("a") && element.close();
    const element = h("dialog", { onclose, onclick, oninput, oncancel, "aria-label": title }, h("form", { onsubmit }, h("h2", {}, title), body, buttons));
    document.body.append(element);
    element.showModal();
  });
}

/** @param {string} label @param {Element} input */
export const field = (label, input) => h("label.field", {}, h("span", {}, label), input);

const reasonField = (name, label) => field(label, h("input", { name, required: true, autofocus: true, autocomplete: "off" }));

/** What to add to a refused action so as to try it again, if the person wants that. */
async function secondThoughts(action, refusal) {
  const body = explained(refusal);
  if (refusal.conflict) {
    return (await dialog({ title: "Someone else has edited this", body, verb: "Keep mine" })) && { overwrite: refusal.conflict };
  } else if (OVERRIDABLE.includes(refusal.code) && !action.reason) {
    return dialog({ title: "This needs a reason", body: [body.slice(0, 2), reasonField("reason", "Reason, for the record")], verb: "Do it anyway" });
  } else if (refusal.code === "APPROVAL_REQUIRED") {
    await dialog({ title: "This needs approval", body: [body.slice(0, 2), h("a", { href: href("inbox") }, "Decide in the inbox")] });
  } else {
    const hint = refusal.unchecked && "Open the ticket to tick what is met, or to waive it.";
    await dialog({ title: "Refused", body: hint ? explained({ ...refusal, hint }) : body });
  }
}

/** Gives the answer, or nothing if the action was refused. @param {Record<string, any>} action */
export async function act(action) {
  document.body.classList.add("busy");
  const outcome = await request("actions", action).catch((refusal) => ({ refusal }));
  document.body.classList.remove("busy");
  forgetViews();
  redraw();
  outcome.warnings?.forEach((warning) => toast(`${warning.message} ${warning.hint}`));
  if (!outcome.refusal) return outcome;
  const more = await secondThoughts(action, outcome.refusal);
  return more && act({ ...action, ...more });
}

/** An action that always says why. @param {string} title @param {string} verb @param {Record<string, any>} action */
export function actWithCause(title, verb, action) {
  return dialog({ title, verb, body: reasonField("why", "Why?"), accept: ({ why }) => act({ ...action, why }) });
}

/** Nobody is asked for a reason that would not help. @param {string} id @param {string} status @param {string} [seen] */
export async function moveTo(id, status, seen) {
  if (!(await act({ action: "may_move", id, status }))) return;
  return status === "blocked" ? actWithCause(`Block ${id}`, "Block", { action: "block", id, seen }) : act({ action: "move", id, status, seen });
}
