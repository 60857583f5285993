// The frame around every view: its links, its banner and its keys.
import { useEffect } from "preact/hooks";

import { Field, ask } from "./base/dialogs.js";
import { classes, html } from "./base/html.js";
import { useKeys } from "./base/keys.js";
import { Button, Explained, When } from "./base/parts.js";
import { adjust, go, href, hrefWith, isExport, isReadOnly, queryOf, route } from "./base/route.js";
import { about, request, trouble } from "./base/server.js";
import { useView } from "./base/views.js";
import { boardAddress } from "./board/board.js";
import { newTicket } from "./forms.js";
import { useWaiting } from "./waiting.js";

const KEYS = {
  Anywhere: { "1 to 7": "Go to a view", "/": "Search", n: "New ticket", e: "Edit what is open", Esc: "Back to the board" },
  "On the board": { "← ↑ ↓ →": "Go from card to card", "Shift ← →": "Move the card, as far as Done", b: "Block it", x: "Select it", Enter: "Open it" },
  "In a review": { "j k": "Next and previous line", "J K": "Next and previous file", c: "Comment on the line", a: "Approve", r: "Ask for changes", l: "Land", "]": "Next review" },
};

const root = document.documentElement;
if (localStorage.getItem("theme")) root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

function showKeys() {
  const group = ([where, keys]) => html`
    <h3>${where}</h3>
    <dl class="facts">${Object.entries(keys).map(([key, meaning]) => html`<dt><kbd>${key}</kbd></dt><dd>${meaning}</dd>`)}</dl>`;
  ask({ title: "Keys", body: html`${Object.entries(KEYS).map(group)}<p><a href="licenses.txt">The licences of the libraries in this page</a></p>` });
}

async function travel() {
  const body = html`<${Field} label="A time ago, a date or a commit" name="at" placeholder="2d, 1 month ago, 2026-03-01, v1.0" required autofocus />`;
  const refuse = (refusal) => void ask({ title: "Refused", body: html`<${Explained} of=${refusal} />` });
  const accept = (given) => request(`decisions?${queryOf(given)}`).catch(refuse);
  const chosen = await ask({ title: "The workspace as it was", body, initial: { at: "" }, verb: "Show", accept });
  if (chosen) go(/^(TICKET|EPIC|ADR)-|^(board|decisions|graph|flow)$/.test(route.get().page) ? hrefWith(chosen) : href("board", chosen));
}

/** `runnrr~1` and `2d` mean something else a moment later, so the address takes the commit that they first gave. */
function PastBanner() {
  const { data: board } = useView("board");
  const { at } = route.get().given;
  useEffect(() => void (board && at && at !== board.commit && adjust({ at: board.commit })), [board]);
  return html`
    <div class="banner">
      <p>Read-only${board && html`: the workspace on <${When} time=${board.time} />, at <code>${board.commit.slice(0, 8)}</code>`}.</p>
      ${!isExport && html`<a href=${hrefWith({ at: null })}>Back to the present</a>`}
    </div>`;
}

/** @param {{pages: string[]}} props */
export function Frame({ pages }) {
  const { page } = route.get();
  const { project, agent } = about.use();
  const away = trouble.use();
  const { waiting, live } = useWaiting();
  const addressOf = (name) => (name === "board" ? boardAddress() : href(name));

  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${page[0].toUpperCase()}${page.slice(1)} · ${project}`;
  }, [waiting, page, project]);
  async function search() {
    go(boardAddress());
    // The board may have yet to be read.
    for (let frames = 0; frames < 120 && !document.getElementById("search"); frames++) await new Promise(requestAnimationFrame);
    document.getElementById("search")?.focus();
  }
  const keys = { "/": search, "?": showKeys, n: !isReadOnly() && newTicket, Escape: () => go(boardAddress()) };
  useKeys({ ...keys, ...Object.fromEntries(pages.map((name, place) => [place + 1, () => go(addressOf(name))])) }, { isFrame: true });

  const badges = { inbox: [waiting, "accent"], runs: [live.length, "note"] };
  const link = (name) => {
    const [count, tone] = badges[name] ?? [];
    return html`
      <a href=${addressOf(name)} aria-current=${page === name ? "page" : undefined}>
        ${name[0].toUpperCase()}${name.slice(1)}${count > 0 && html` <span class=${classes("badge", tone)}>${count}</span>`}
      </a>`;
  };
  return html`
    <header class="bar">
      <a class="project" href=${href(pages[0])} title=${agent && `You act as ${agent}`}>${project}</a>
      <nav>${pages.map(link)}</nav>
      <span class="tools">
        ${!isExport && html`<${Button} kind="quiet" onClick=${travel}>Time travel<//>`}
        <${Button} kind="quiet repeats" onClick=${switchTheme}>Theme<//>
        <${Button} kind="quiet keys" onClick=${showKeys}>Keys<//>
      </span>
    </header>
    ${away ? html`<div class="banner bad" role="alert"><${Explained} of=${away} isHintOpen /></div>` : isReadOnly() && html`<${PastBanner} />`}`;
}
