// Asking the person something, and telling them of something in passing.
import { createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { draft } from "./drafts.js";
import { html } from "./html.js";
import { observable } from "./observable.js";
import { Button, sentence } from "./parts.js";

const TOAST_MILLISECONDS = 6000;

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {any} body
 * @property {string} [verb] Without one, it only tells.
 * @property {Record<string, any>} [initial] The values of its fields.
 * @property {string} [draft] The name under which what is typed is kept.
 * @property {(values: any) => Promise<any>} [accept] It stays open until this gives something.
 */

const open = observable(/** @type {{key: object, question: Question, close: (values?: any) => void}[]} */ ([]));
const toasts = observable(/** @type {{text: string}[]} */ ([]));
const Fields = createContext({ values: {}, change: (/** @type {object} */ changes) => void changes });

/** Gives the values of its fields, or nothing if it is dismissed. @param {Question} question @returns {Promise<any>} */
export function ask(question) {
  return new Promise((resolve) => {
    const key = {};
    function close(values) {
      open.set(open.get().filter((other) => other.key !== key));
      resolve(values);
    }
    open.set([...open.get(), { key, question, close }]);
  });
}

/** What was typed into them is kept. */
export const closeDialogs = () => open.get().forEach(({ close }) => close());

// A dialog belongs to the view in which it was opened.
addEventListener("hashchange", closeDialogs);

/** @param {string} text */
export function toast(text) {
  const note = { text };
  toasts.set([...toasts.get(), note]);
  setTimeout(() => toasts.set(toasts.get().filter((other) => other !== note)), TOAST_MILLISECONDS);
}

/** @param {{question: Question, close: (values?: any) => void}} props */
function Dialog({ question, close }) {
  const { title, body, verb, initial = {}, accept = async () => true } = question;
  const typed = useMemo(() => (question.draft ? draft(question.draft) : observable(null)), []);
  const [wasKept] = useState(typed.get() !== null);
  const [isSending, setIsSending] = useState(false);
  const values = typed.use() ?? initial;

  const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    // Closing gives the focus back.
    return () => dialog?.close();
  }, []);

  async function onSubmit(event) {
    event.preventDefault();
    if (isSending) return;
    setIsSending(true);
    const isAccepted = await accept(values);
    setIsSending(false);
    if (!isAccepted) return;
    close(values);
    typed.set(null);
  }
  function discard() {
    close();
    typed.set(null);
  }
  const hasFields = Object.keys(initial).length > 0;
  return html`
    <dialog ref=${element} aria-label=${title} onClose=${() => close()}>
      <form onSubmit=${onSubmit} onKeyDown=${verb && submitOnControlEnter}>
        <h2>${title}</h2>
        ${wasKept && html`<p class="hint">This is what you had typed. Cancel throws it away.</p>`}
        <${Fields.Provider} value=${{ values, change: (changes) => typed.set({ ...values, ...changes }) }}>${body}<//>
        <footer>
          <${Button} onClick=${discard}>${verb ? "Cancel" : "Close"}<//>
          ${verb && html`<button class="primary" autofocus=${!hasFields} aria-busy=${isSending}>${verb}</button>`}
        </footer>
      </form>
    </dialog>`;
}

export const Overlays = () => html`
  ${open.use().map(({ key, question, close }) => html`<${Dialog} key=${key} question=${question} close=${close} />`)}
  <div id="toasts" role="status">${toasts.use().map((note) => html`<p key=${note}>${sentence(note.text)}</p>`)}</div>`;

/** Each option is a value, or a value and its label. @param {{options: any[], value: string, [more: string]: any}} props */
export function Select({ options, value, ...attributes }) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  if (value && !pairs.some(([known]) => known === value)) pairs.push([value, value]);
  return html`<select ...${attributes} value=${value}>${pairs.map(([known, label]) => html`<option value=${known}>${label}</option>`)}</select>`;
}

/** A field of a dialog: a line, a text of some `rows`, or a choice of `options`. @param {Record<string, any>} props */
export function Field({ label, name, options, rows, ...attributes }) {
  const { values, change } = useContext(Fields);
  const own = { ...attributes, name, value: values[name] ?? "", onInput: (event) => change({ [name]: event.target.value }) };
  let input = html`<input autocomplete="off" pattern=${attributes.required ? ".*\\S.*" : undefined} ...${own} />`;
  if (options) input = html`<${Select} options=${options} ...${own} />`;
  if (rows) input = html`<textarea rows=${rows} ...${own} />`;
  return html`<label class="field"><span>${label}</span>${input}</label>`;
}

/** @param {KeyboardEvent & {currentTarget: HTMLFormElement}} event */
function submitOnControlEnter(event) {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}
