// The decisions, each with those that it replaced.
import { classes, html } from "./base/html.js";
import { Button, Empty, Heading, Missing, Panel, Word } from "./base/parts.js";
import { href, isReadOnly } from "./base/route.js";
import { useView } from "./base/views.js";
import { grouped } from "./base/words.js";
import { openForm } from "./forms.js";

/** Lists of ADRs, each with the one in force first and its predecessors after it. The newest come first. */
function chains(adrs) {
  const predecessors = grouped(adrs, (adr) => adr.superseded_by);
  const known = new Set(adrs.map((adr) => adr.id));
  const hasSuccessor = (adr) => Number(known.has(adr.superseded_by));
  const seen = new Set();

  const all = [];
  for (const head of adrs.toReversed().sort((one, other) => hasSuccessor(one) - hasSuccessor(other))) {
    if (seen.has(head.id)) continue;
    const chain = [head];
    for (const adr of chain) {
      seen.add(adr.id);
      chain.push(...(predecessors.get(adr.id) ?? []).filter((older) => !seen.has(older.id)));
    }
    all.push(chain);
  }
  return all;
}

const Rows = ({ chain, current }) => html`
  <ul class="rows chain">
    ${chain.map((adr, place) => html`
      <li key=${adr.id} class=${classes(place > 0 && "older")} aria-current=${adr.id === current || undefined}>
        <span class="id">${adr.id}</span>
        <a class="title" href=${href(adr.id)}>${adr.title}</a>
        <${Word} is=${adr.status} />
        <time>${adr.date}</time>
      </li>`)}
  </ul>`;

/** Nothing for an ADR that stands alone. @param {{of: string}} props */
export function Chain({ of: id }) {
  const chain = chains(useView("decisions").data?.adrs ?? []).find((chain) => chain.some((adr) => adr.id === id)) ?? [];
  return chain.length > 1 && html`<${Panel} title="Chain of supersession"><${Rows} chain=${chain} current=${id} /><//>`;
}

export function Decisions() {
  const { data, refusal } = useView("decisions");
  if (!data) return html`<${Missing} refusal=${refusal} />`;
  return html`
    <${Heading} title="Decisions">
      ${!isReadOnly() && html`<${Button} kind="primary" onClick=${() => openForm("newAdr")}>Propose a decision<//>`}
    <//>
    ${data.adrs.length === 0
      ? html`<${Empty}>No decision has been recorded yet.<//>`
      : html`<${Panel}>${chains(data.adrs).map((chain) => html`<${Rows} key=${chain[0].id} chain=${chain} />`)}<//>`}`;
}
