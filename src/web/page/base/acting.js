// Carrying out an action, with whatever the rules ask for on the way.
import { useRef } from "preact/hooks";

import { Field, ask, closeDialogs, toast } from "./dialogs.js";
import { draft } from "./drafts.js";
import { html } from "./html.js";
import { Explained } from "./parts.js";
import { href, isReadOnly } from "./route.js";
import { readAgain, request } from "./server.js";

/** The refusals that a reason gets past. */
const OVERRIDABLE = ["BLOCKED", "ALREADY_CLAIMED", "CLAIM_LAPSED", "DROPPED_CRITERIA", "REASON_REQUIRED"];

/** What to add to a refused request so as to try it again, if the person wants that. */
async function secondThoughts(sent, refusal) {
  const explained = (hint) => html`<${Explained} of=${{ ...refusal, hint }} />`;
  if (refusal.conflict) {
    const isOverwritten = await ask({ title: "Someone else has edited this", body: explained(refusal.hint), verb: "Keep mine" });
    return isOverwritten && { overwrite: refusal.conflict };
  }
  if (OVERRIDABLE.includes(refusal.code) && !sent.reason) {
    const body = html`${explained()}<${Field} label="Reason, for the record" name="reason" required autofocus />`;
    return ask({ title: "This needs a reason", body, initial: { reason: "" }, verb: "Do it anyway" });
  }

  if (refusal.code === "EDIT_CONFLICT") {
    await ask({ title: "This has changed", body: explained("Nothing was done. Look at it again; what you typed is kept.") });
    closeDialogs();
  } else if (refusal.code === "APPROVAL_REQUIRED") {
    await ask({ title: "This needs approval", body: html`${explained()}<a href=${href("inbox")}>Decide in the inbox</a>` });
  } else {
    await ask({ title: "Refused", body: explained(refusal.unchecked ? "Open the ticket to tick what is met, or to waive it." : refusal.hint) });
  }
}

/** Gives the answer, or nothing if it was refused. @param {string} path @param {Record<string, any>} body */
async function send(path, body) {
  document.body.classList.add("busy");
  const sent = isReadOnly() ? Promise.reject({ message: "The past is read-only." }) : request(path, { body });
  const outcome = await sent.catch((refusal) => ({ refusal }));
  document.body.classList.remove("busy");
  readAgain();

  for (const warning of outcome.warnings ?? []) toast(warning.message);
  if (!outcome.refusal) return outcome;
  const more = await secondThoughts(body, outcome.refusal);
  return more && send(path, { ...body, ...more });
}

/** @param {Record<string, any>} action */
export const act = (action) => send("actions", action);

/** @param {string} name @param {Record<string, any>} input */
export const operate = (name, input) => send(`operations/${encodeURIComponent(name)}`, input);

/**
 * A one-line form that empties itself once `onSend` has succeeded. `name` is that of its draft.
 * @param {{name: string, label: string, verb: string, onSend: (text: string) => Promise<any>}} props
 */
export function QuickForm({ name, label, verb, onSend }) {
  const typed = draft(name);
  const isSending = useRef(false);
  async function onSubmit(event) {
    event.preventDefault();
    const text = typed.get();
    if (isSending.current || !text?.trim()) return;
    isSending.current = true;
    if ((await onSend(text)) && typed.get() === text) typed.set(null);
    isSending.current = false;
  }
  return html`
    <form class="quick" onSubmit=${onSubmit}>
      <input placeholder=${label} aria-label=${label} autocomplete="off" value=${typed.use() ?? ""} onInput=${(event) => typed.set(event.target.value || null)} />
      <button>${verb}</button>
    </form>`;
}
