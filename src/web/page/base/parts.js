// The small things that several views show.
import { h } from "preact";

import { classes, html } from "./html.js";
import { href, hrefWith } from "./route.js";
import { trouble } from "./server.js";
import { STATUSES, visible } from "./words.js";

const ID = /\b((?:TICKET|EPIC|ADR)-\d+(?:-[a-z][a-z0-9]{3}\b)?)/;
const ID_OR_RUN = new RegExp(`${ID.source.slice(0, -1)}|RUN-\\d+(?![.\\d]\\d))`);

/** In the reader's time zone. @param {{time: string}} props */
export function When({ time }) {
  const date = new Date(time);
  const text = isNaN(date.getTime()) ? time : date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return html`<time datetime=${time}>${text}</time>`;
}

/** People leave out an id's zeros. @param {{id: string}} props */
export function IdLink({ id }) {
  const isRun = /^RUN-\d+$/.test(id) && document.documentElement.dataset.mode !== "export";
  if (!isRun && ID.exec(id)?.[0] !== id) return html`<span class="id">${id}</span>`;
  const page = isRun ? id : id.replace(/\d+/, (number) => String(Number(number)).padStart(3, "0"));
  return html`<a class="id" href=${href(page)}>${id}</a>`;
}

/** @param {string} text */
export const withLinks = (text) => text.split(ID_OR_RUN).map((part, place) => (place % 2 ? html`<${IdLink} id=${part} />` : part));

/** One of our own messages, in which backticks mark commands. @param {string} text */
export const sentence = (text = "") => text.split("`").map((part, place) => (place % 2 ? html`<code>${part}</code>` : withLinks(part)));

/** @param {{tone?: string, title?: string, children?: any}} props */
export const Chip = ({ tone, title, children }) => html`<span class=${classes("chip", tone)} title=${title}>${children}</span>`;

/** A status, priority or the like, in its own colour. @param {{is: string}} props */
export const Word = ({ is }) => html`<${Chip} tone=${`is-${is}`}>${STATUSES[is] ?? is}<//>`;

/** @param {{kind?: string, onClick: () => any, children?: any}} props */
export const Button = ({ kind, onClick, children }) => html`<button type="button" class=${kind} onClick=${() => onClick()}>${children}</button>`;

/** @param {{children?: any}} props */
export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

/** @param {{title?: string, tone?: string, actions?: any, children?: any}} props */
export const Panel = ({ title, tone, actions, children }) => html`
  <section class=${classes("panel", tone && `edged ${tone}`)}>
    ${title && html`<header><h2>${title}</h2>${actions}</header>`}
    ${children}
  </section>`;

/** @param {{title: any, above?: any, children?: any}} props */
export const Heading = ({ title, above, children }) => html`
  <header class="heading">
    ${above && html`<p>${above}</p>`}
    <h1 dir="auto">${title}</h1>
    ${children}
  </header>`;

/** @param {{count: number | string, tone?: string, href?: string, isOn?: boolean, children?: any}} props */
export function Tile({ count, tone, href, isOn, children }) {
  return html`
    <${href ? "a" : "span"} class=${classes("tile", count !== 0 && tone)} href=${href} aria-current=${isOn || undefined}>
      <b>${count.toLocaleString("en")}</b>${" "}${children}
    <//>`;
}

/** Links that set one part of the address. @param {{name: string, chosen: string, options: [string, string][]}} props */
export const Tabs = ({ name, chosen, options }) => html`
  <div class="tabs">
    ${options.map(([value, label]) => html`<a href=${hrefWith({ [name]: value })} aria-current=${value === chosen || undefined}>${label}</a>`)}
  </div>`;

/** The server's tree of a markdown text. @param {any[] | null} nodes */
export function rendered(nodes, isLinked = true) {
  return (nodes ?? []).map((node) => {
    if (typeof node === "string") return isLinked ? withLinks(node) : node;
    const attributes = {
      a: { href: node.href, target: "_blank", rel: "noopener noreferrer" },
      ol: { start: node.start },
      pre: { tabindex: 0 },
      table: { tabindex: 0 },
    }[node.tag];
    return h(node.tag, attributes ?? {}, rendered(node.children, isLinked && !["a", "pre"].includes(node.tag)));
  });
}

/** @param {{of: any[]}} props */
export const Prose = ({ of }) => of.length > 0 && html`<div class="prose">${rendered(of)}</div>`;

/** Nobody decides about a text without seeing its HTML comments, which agents read. @param {{of: string[]}} props */
export const Hidden = ({ of }) => of.length > 0 && html`
  <p class="hint">Its file also has these comments:</p>
  <pre class="details">${visible(of.join("\n"))}</pre>`;

/** @param {{done: number, total: number}} props */
export const Meter = ({ done, total }) => html`
  <span class="meter"><progress value=${done} max=${total || 1} aria-label="Tickets done" />${done}/${total}</span>`;

/** A hint that names a command is for a shell, and stays folded away. @param {{text?: string, isOpen?: boolean}} props */
function Hint({ text, isOpen }) {
  if (!text) return null;
  if (isOpen || !/`git runnrr|(^| )--[a-z]/.test(text)) return html`<p class="hint">${sentence(text)}</p>`;
  return html`<details class="hint"><summary>In a terminal</summary>${sentence(text)}</details>`;
}

/** What went wrong, with its details and what to do next. @param {{of: import("./server.js").Refusal, isHintOpen?: boolean}} props */
export function Explained({ of, isHintOpen }) {
  const lines = of.unchecked?.map((text) => `☐ ${text}`) ?? of.why ?? [];
  return html`
    <p class="cause">${of.line ? `Line ${of.line}: ` : ""}${sentence(of.message)}</p>
    ${lines.length > 0 && html`<pre class="details">${visible([lines].flat().join("\n"))}</pre>`}
    <${Hint} text=${of.hint} isOpen=${isHintOpen} />`;
}

/** In place of a view that has not come. The frame tells of a server that is away. @param {{refusal?: any}} props */
export function Missing({ refusal }) {
  const isAway = trouble.use();
  return refusal && !isAway && html`<section class="panel" role="alert"><${Explained} of=${refusal} /></section>`;
}

const STAGE_TONES = { review: "note", landable: "good", returned: "bad" };

/** What a ticket's "done" rests on. @param {{of: any}} props */
export function Grounds({ of: ticket }) {
  const count = (name, tone, title) => {
    const number = ticket[`criteria_${name}`];
    return number > 0 && html`<${Chip} tone=${tone} title=${title}>${number} ${name}<//>`;
  };
  const mark = ticket.criteria_done === ticket.criteria_total ? "☑" : "☐";
  return [
    ticket.stage && html`<${Chip} tone=${STAGE_TONES[ticket.stage]} title="Its stage on the way to the target">${ticket.stage}<//>`,
    ticket.flags.map((flag) => html`<${Chip} tone="note" title=${flag.detail}>${flag.kind}<//>`),
    ticket.criteria_total > 0 && html`<${Chip} tone="plain" title="Criteria that are met">${mark} ${ticket.criteria_done}/${ticket.criteria_total}<//>`,
    count("proven", "good", "Their commands have passed"),
    count("failed", "bad", "Their commands failed when they last ran"),
    count("waived", "note"),
    count("dropped", "note", "Removed or reworded while open"),
    ticket.resolution === "imported" && html`<${Chip} tone="note" title="It arrived closed, with open criteria">imported unmet<//>`,
    ticket.resolution === "cancelled" && html`<${Word} is="cancelled" />`,
  ];
}

/** A ticket in a list. `page` is where its title leads. @param {{of: any, page?: string, shown?: string, children?: any}} props */
export const TicketRow = ({ of: ticket, page = ticket.id, shown, children }) => html`
  <li data-shown=${shown}>
    <span class="id">${ticket.id}</span>
    <a class="title" href=${href(page)} dir="auto">${ticket.title}</a>
    <span class="chips"><${Grounds} of=${ticket} /></span>
    ${children}
  </li>`;
