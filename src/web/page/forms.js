// The forms that create, edit and ask why. One that is open at a reload opens again.
import { act, operate } from "./base/acting.js";
import { Field, ask, toast } from "./base/dialogs.js";
import { html } from "./base/html.js";
import { isReadOnly, route } from "./base/route.js";
import { useView } from "./base/views.js";
import { PRIORITIES, STATUSES } from "./base/words.js";

const TYPES = ["feature", "bug", "chore", "spike", "infra"];
const OPEN_FORM = "open form";

/** @param {string} text @param {RegExp} separator */
const items = (text = "", separator) => text.split(separator).map((item) => item.trim()).filter(Boolean);
/** A tag may have several words. @param {string} text */
export const tagsIn = (text) => items(text, /,/);
const idsIn = (text) => items(text, /[\s,]+/);

const Title = () => html`<${Field} label="Title" name="title" required autofocus />`;

/** @param {{none?: string}} props */
export function EpicField({ none = "None" }) {
  const epics = useView("board").data?.epics ?? [];
  return html`<${Field} label="Epic" name="epic" options=${[["", none], ...epics.map((epic) => [epic.id, epic.title])]} />`;
}

/** The fields that need no code of their own here. Each is a line of text, or a date. */
function ExtraFields() {
  const fields = useView("catalogue").data?.fields.filter((field) => field.settable) ?? [];
  const typeOf = (field) => (field.schema.format === "date" ? "date" : "text");
  return html`<div class="row">${fields.map((field) => html`<${Field} label=${field.label ?? field.key} name=${field.key} type=${typeOf(field)} />`)}</div>`;
}

const Links = () => html`
  <div class="row">
    <${EpicField} />
    <${Field} label="Tags, with commas between" name="tags" />
    <${Field} label="Waits for" name="blocked_by" />
  </div>`;

async function create(action) {
  const answer = await act(action);
  if (answer) toast(`Created ${answer.id}.`);
  return answer;
}

/** @type {Record<string, (given: any) => import("./base/dialogs.js").Question>} */
const FORMS = {
  newTicket: ({ epic = "" }) => ({
    title: epic ? `New ticket in ${epic}` : "New ticket",
    verb: "Create",
    initial: { status: "todo", priority: "medium", type: "feature", epic },
    body: html`
      <${Title} />
      <${Field} label="Goal" name="goal" rows="4" />
      <${Field} label="Acceptance criteria, one on each line" name="criteria" rows="3" />
      <div class="row">
        <${Field} label="Status" name="status" options=${["todo", "backlog"].map((status) => [status, STATUSES[status]])} />
        <${Field} label="Priority" name="priority" options=${PRIORITIES} />
        <${Field} label="Type" name="type" options=${TYPES} />
      </div>
      <${Links} />
      <${ExtraFields} />`,
    accept({ epic, tags, criteria, blocked_by, ...rest }) {
      const lists = { tags: tagsIn(tags), criteria: items(criteria, /\n/), blocked_by: idsIn(blocked_by) };
      return create({ action: "create_ticket", ...rest, ...lists, epic: epic || null });
    },
  }),

  newEpic: () => ({
    title: "New epic",
    verb: "Create",
    initial: { title: "" },
    body: html`<${Title} /><${Field} label="Goal" name="goal" rows="4" />`,
    accept: (values) => create({ action: "create_epic", ...values }),
  }),

  newAdr: ({ supersedes }) => ({
    title: supersedes ? `Supersede ${supersedes}` : "Propose a decision",
    verb: "Create",
    initial: { title: "" },
    body: html`
      <${Title} />
      <${Field} label="Context" name="context" rows="4" required />
      <${Field} label="Decision" name="decision" rows="4" required />
      <${Field} label="Consequences" name="consequences" rows="2" />`,
    accept: (values) => create({ action: "create_adr", ...values, supersedes }),
  }),

  // What an edit began from is among its values, so a draft is merged with all that has happened since.
  editSource: ({ id, source }) => ({
    title: `Edit the markdown of ${id}`,
    verb: "Save",
    initial: { text: source, base: source },
    body: html`<${Field} label="Markdown" name="text" rows="24" class="source" spellcheck=${false} autofocus />`,
    accept({ text, base }) {
      // A form knows only one kind of line end.
      return act({ action: "edit", id, base, text: text.replace(/\r?\n/g, base.includes("\r\n") ? "\r\n" : "\n") });
    },
  }),

  editTicket({ ticket, source }) {
    const plain = Object.entries(ticket).filter(([, value]) => ["string", "number"].includes(typeof value));
    const before = { ...Object.fromEntries(plain.map(([name, value]) => [name, String(value)])), tags: ticket.tags.join(", "), blocked_by: ticket.blocked_by.join(" ") };
    const readers = { tags: tagsIn, blocked_by: idsIn, estimated_effort: Number };
    return {
      title: `Edit ${ticket.id}`,
      verb: "Save",
      initial: { ...before, before, base: source },
      body: html`
        <${Title} />
        <${Field} label="Goal" name="goal_text" rows="7" />
        <${Field} label="Notes" name="notes_text" rows="3" />
        <div class="row">
          <${Field} label="Priority" name="priority" options=${PRIORITIES} />
          <${Field} label="Type" name="type" options=${TYPES} />
          <${Field} label="Effort" name="estimated_effort" options=${["1", "2", "3", "4", "5"]} />
          <${Field} label="Owner" name="owner" />
        </div>
        <${Links} />
        <${ExtraFields} />`,
      accept({ before, base, ...values }) {
        const changed = Object.entries(values).filter(([name, value]) => value !== (before[name] ?? ""));
        const fields = Object.fromEntries(changed.map(([name, value]) => [name, (readers[name] ?? String)(value)]));
        return act({ action: "edit", id: ticket.id, base, fields });
      },
    };
  },

  /** One line of text goes into an action, or else an operation's input, under `key`. */
  withText: ({ title, verb, label = "Why?", key = "why", isOptional = false, action, operation, input }) => ({
    title,
    verb,
    initial: { text: "" },
    body: html`<${Field} label=${label} name="text" required=${!isOptional} autofocus />`,
    accept({ text }) {
      const typed = { [key]: text.trim() || null };
      return action ? act({ ...action, ...typed }) : operate(operation, { ...input, ...typed });
    },
  }),
};

/** Gives something if the form was sent. @param {string} kind @param {Record<string, any>} given */
export async function openForm(kind, given = {}) {
  const question = FORMS[kind](given);
  sessionStorage.setItem(OPEN_FORM, JSON.stringify([kind, given]));
  const values = await ask({ ...question, draft: question.title });
  sessionStorage.removeItem(OPEN_FORM);
  return values;
}

export function reopenForm() {
  const [kind, given] = JSON.parse(sessionStorage.getItem(OPEN_FORM) ?? "[]");
  if (kind && !isReadOnly()) openForm(kind, given);
}

export function newTicket() {
  const { page, given } = route.get();
  return openForm("newTicket", { epic: page.startsWith("EPIC-") ? page : given.epic });
}

/** Nobody is asked for a reason that would not help. @param {string} id @param {string} status @param {string} seen */
export async function moveTo(id, status, seen) {
  if (!(await act({ action: "may_move", id, status, seen }))) return;
  if (status !== "blocked") return act({ action: "move", id, status, seen });
  return openForm("withText", { title: `Block ${id}`, verb: "Block", action: { action: "block", id, seen } });
}

/** The page starts no worker. @param {string} id */
export const tellQueued = (id) => toast(`${id} is in To do again. If no queue is running, \`git runnrr run --queue\` takes it.`);

/** The note goes into the ticket's log, which its next worker reads. @param {string} id @param {string} seen */
export async function sendBack(id, seen) {
  const action = { action: "move", id, status: "todo", seen };
  const form = { title: `Send ${id} back`, verb: "Send back", label: "A note for the next worker", key: "reason", action };
  if (await openForm("withText", form)) tellQueued(id);
}
