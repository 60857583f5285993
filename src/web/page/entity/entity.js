// One ticket, epic or decision. All that is drawn in an export comes from `shown`.
import { QuickForm, act } from "../base/acting.js";
import { html } from "../base/html.js";
import { Heading, IdLink, Meter, Missing, Panel, Prose, TicketRow, When, Word } from "../base/parts.js";
import { href, isReadOnly } from "../base/route.js";
import { useView } from "../base/views.js";
import { counted, printed } from "../base/words.js";
import { Chain } from "../decisions.js";
import { useRuns, useWaiting } from "../waiting.js";
import { Actions } from "./actions.js";
import { Checklist } from "./checklist.js";
import { Timeline } from "./timeline.js";

function Value({ id, word, text, tag, code, time, progress }) {
  if (id) return html`<span><${IdLink} id=${id} /> ${word && html`<${Word} is=${word} />`}</span>`;
  if (word) return html`<${Word} is=${word} />`;
  if (tag) return html`<a class="chip" href=${href("board", { tag })}>${tag}</a>`;
  if (code) return html`<code>${code}</code>`;
  if (time) return html`<${When} time=${time} />`;
  return progress ? html`<${Meter} ...${progress} />` : html`<span>${text}</span>`;
}

export const Facts = ({ of }) => html`
  <dl class="facts">${of.map(({ label, values }) => html`<dt>${label}</dt><dd>${values.map((value) => html`<${Value} ...${value} />`)}</dd>`)}</dl>`;

/** @param {{of: {by: string, cause: string, why: string, asked?: string}}} props */
export const Returned = ({ of: { by, cause, why, asked } }) => html`
  <${Panel} title=${cause === "review" ? `${by} asked for changes` : `It was returned: ${cause}`} tone="bad">
    ${[asked, why].map((text) => text && html`<pre class="details">${printed(text)}</pre>`)}
  <//>`;

/** Where else this entity waits, or is being worked on. */
function Pointers({ view: { shown, entity, clashes } }) {
  const { id, stage } = shown;
  const { parked } = useWaiting();
  const run = useRuns().data?.runs.find((run) => run.ticket === id);
  const hasCode = stage || entity.ticket?.commits.length > 0;
  const links = [
    hasCode && [`review-${id}`, stage === "review" ? "Review its work" : "See its change"],
    run && [run.id, `${run.live ? "Watch" : "See"} ${run.id}`],
    parked.has(id) && ["inbox", "A run of it waits for you in the inbox"],
    clashes.length > 0 && ["inbox", `Two clones changed its ${clashes.map((clash) => clash.field).join(" and ")}: settle the clash`],
  ].filter((link) => Array.isArray(link));
  return html`
    ${links.length > 0 && html`<p class="panel pointers">${links.map(([page, text]) => html`<a href=${href(page)}>${text}</a>`)}</p>`}
    ${entity.ticket?.returned && html`<${Returned} of=${entity.ticket.returned} />`}`;
}

/** `ticket` is absent where nothing can be changed. */
function Lists({ shown: { id, criteria, tasks, standing }, ticket }) {
  const mayGrow = ticket && !["done", "cancelled"].includes(standing);
  const add = (text) => act({ action: "add_criterion", id, text });
  return html`
    ${(criteria.boxes.length > 0 || criteria.dropped.length > 0 || mayGrow) && html`
      <${Panel} title="Acceptance criteria">
        <${Checklist} of=${criteria} id=${id} boxes=${ticket?.acceptance_criteria} />
        ${mayGrow && html`<${QuickForm} name=${`criterion ${id}`} label="Add a criterion" verb="Add" onSend=${add} />`}
      <//>`}
    ${tasks.boxes.length > 0 && html`<${Panel} title="Tasks"><${Checklist} of=${tasks} id=${id} boxes=${ticket?.tasks} task /><//>`}`;
}

const Tickets = ({ title, rows, total }) => html`
  <${Panel} title=${title}>
    <ul class="rows">${rows.map((row) => html`<${TicketRow} key=${row.id} of=${row}>${row.resolution !== "cancelled" && html`<${Word} is=${row.status} />`}<//>`)}</ul>
    ${total > rows.length && html`<p class="hint">And ${counted(total - rows.length, "other")}.</p>`}
  <//>`;

/** @param {{name: string}} props */
export function Entity({ name }) {
  const { data: view, refusal } = useView(name);
  if (!view) return html`<${Missing} refusal=${refusal} />`;

  const { shown } = view;
  const { id, kind, errata = [] } = shown;
  const isLive = !isReadOnly();
  const sections = shown.sections.map(({ title, prose }) => html`<${Panel} title=${title}><${Prose} of=${prose} /><//>`);
  // A ticket's criteria matter more than its notes.
  const first = sections.splice(0, kind === "adr" ? Infinity : 1);
  return html`
    <${Heading} title=${shown.title} above=${html`<span class="id">${id}</span> <${Word} is=${shown.standing} /> ${shown.stage && html`<${Word} is=${shown.stage} />`}`}>
      ${isLive && html`<${Actions} view=${view} />`}
    <//>
    ${isLive && html`<${Pointers} view=${view} />`}
    <div class="entity">
      <div class="body">
        ${first}
        ${kind === "ticket" && html`<${Lists} shown=${shown} ticket=${isLive ? view.entity.ticket : undefined} />`}
        ${errata.length > 0 && html`<${Panel} title="Errata">${errata.map(({ time, prose }) => html`<${When} time=${time} /><${Prose} of=${prose} />`)}<//>`}
        ${kind === "adr" && html`<${Chain} of=${id} />`}
        ${shown.lists.map((list) => html`<${Tickets} ...${list} />`)}
        ${sections}
        <${Timeline} id=${id} of=${shown.timeline} takesNotes=${isLive && kind === "ticket"} />
      </div>
      <aside aria-label="Facts">
        <${Facts} of=${shown.facts} />
        ${kind === "epic" && html`<p><a href=${href("board", { epic: id })}>Show on the board</a></p>`}
      </aside>
    </div>`;
}
