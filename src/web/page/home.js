// The first screen: what happened while you were away, and what needs you.
import { draft } from "./base/drafts.js";
import { html } from "./base/html.js";
import { Button, Empty, Heading, IdLink, Missing, Panel, Tabs, TicketRow, Tile, When, sentence } from "./base/parts.js";
import { adjust, href, route } from "./base/route.js";
import { about } from "./base/server.js";
import { useView } from "./base/views.js";
import { cost, counted, duration, printed } from "./base/words.js";
import { sendBack } from "./forms.js";
import { Waiting } from "./inbox.js";
import { land } from "./landing.js";
import { LastWords, RunRow } from "./runs.js";
import { useRuns, useWaiting } from "./waiting.js";

const ROWS = 50;
const DEAREST = 5;

const Rows = ({ items, row }) => html`
  <ul class="rows">${items.slice(0, ROWS).map(row)}</ul>
  ${items.length > ROWS && html`<p class="hint">And ${counted(items.length - ROWS, "other")}, on <a href=${href("board")}>the board</a>.</p>`}`;

function Stuck({ card, run, seen }) {
  const mayBeSentBack = ["blocked", "in-progress"].includes(card.status);
  return html`
    <${TicketRow} of=${card} shown=${`${card.id} ${card.stuck}`}>
      ${mayBeSentBack && html`<${Button} onClick=${() => sendBack(card.id, seen)}>Send back<//>`}
      <div class="more">
        <p class="why">${sentence(card.stuck)}</p>
        ${run?.state === "failed" && html`<${LastWords} of=${run} lines=${4} />`}
      </div>
    <//>`;
}

/** What failed and why: tickets that are stuck or were returned, and runs that had no ticket. */
function failuresIn(summary, list) {
  const runOf = (id) => list.runs.find((run) => run.ticket === id);
  const stuck = summary.stuck.map((card) => html`<${Stuck} key=${card.id} card=${card} run=${runOf(card.id)} seen=${summary.commit} />`);
  const isOnlyReturned = (ticket) => ticket.stage === "returned" && !summary.stuck.some((card) => card.id === ticket.id);
  const returned = summary.staged.filter((ticket) => isOnlyReturned(ticket) && summary.returned[ticket.id]?.cause !== "review").map((ticket) => html`
    <${TicketRow} key=${ticket.id} of=${ticket}>
      <div class="more"><pre class="details">${printed(summary.returned[ticket.id]?.why ?? "").split("\n").slice(0, 6).join("\n")}</pre></div>
    <//>`);
  const hasFailedLately = (run) => run.state === "failed" && !run.ticket && Date.parse(run.ended_at) >= Date.parse(summary.since);
  const runs = list.runs.filter(hasFailedLately).map((run) => html`<${RunRow} key=${run.id} run=${run} list=${list} />`);
  return [...stuck, ...returned, ...runs];
}

function Cost({ usage, byTicket }) {
  const row = ({ id, title, usage }) => html`<li key=${id}><${IdLink} id=${id} /><span class="title">${title}</span>${cost(usage)}</li>`;
  const tokens = usage.input_tokens + usage.output_tokens;
  return html`
    <${Panel} title="What it cost">
      <p>${cost(usage)} for ${counted(byTicket.length, "ticket")}: ${tokens > 0 && `${counted(tokens, "token")} and `}${duration(usage.seconds)} of workers' time, by their own figures.</p>
      <ul class="rows">${byTicket.slice(0, DEAREST).map(row)}</ul>
    <//>`;
}

function Summary({ summary, inbox, list }) {
  const { waiting, live } = useWaiting();
  const failures = failuresIn(summary, list);
  const landable = summary.staged.filter((ticket) => ticket.stage === "landable");
  const finished = about.get().has_policy ? "landed" : "finished";
  const toReview = (ticket) => html`<${TicketRow} key=${ticket.id} of=${ticket} page=${`review-${ticket.id}`}><span class="hint">${cost(ticket.usage)}</span><//>`;
  const landAll = html`<span data-shown=${landable.map((it) => it.id).join()}><${Button} kind="primary" onClick=${() => land(landable, summary.commit)}>Land<//></span>`;
  return html`
    <div class="tiles">
      <${Tile} count=${summary.finished.length} tone="good">${finished}<//>
      <${Tile} count=${waiting} tone="accent" href=${href("inbox")}>waiting for you<//>
      ${landable.length > 0 && html`<${Tile} count=${landable.length} tone="good">ready to land<//>`}
      <${Tile} count=${failures.length} tone="bad">failed or stuck<//>
      <${Tile} count=${live.length} tone="note" href=${href("runs")}>running<//>
      ${cost(summary.usage) && html`<${Tile} count=${cost(summary.usage)}>spent<//>`}
    </div>
    <div class="halves">
      <div>
        ${waiting + landable.length + failures.length === 0 && html`<${Empty}>Nothing needs you.<//>`}
        <${Waiting} inbox=${inbox} />
        ${landable.length > 0 && html`<${Panel} title="Ready to land" tone="good" actions=${landAll}><${Rows} items=${landable} row=${toReview} /><//>`}
        ${failures.length > 0 && html`<${Panel} title="Failed or stuck" tone="bad"><${Rows} items=${failures} row=${(row) => row} /><//>`}
      </div>
      <div>
        ${live.length > 0 && html`<${Panel} title="Running"><ul class="rows">${live.map((run) => html`<${RunRow} key=${run.id} run=${run} list=${list} />`)}</ul><//>`}
        <${Panel} title=${`What ${finished}`}>
          ${summary.finished.length > 0 ? html`<${Rows} items=${summary.finished} row=${toReview} />` : html`<p class="hint">Nothing, in this time.</p>`}
        <//>
        ${summary.usage && html`<${Cost} usage=${summary.usage} byTicket=${summary.usage_by_ticket} />`}
      </div>
    </div>`;
}

export function Home() {
  const caughtUp = draft("caught up");
  const lastTime = caughtUp.use();
  const { since = lastTime ? "" : "1d" } = route.get().given;
  const { data: summary, refusal } = useView("summary", { given: { q: since || lastTime } });
  const [{ data: inbox }, { data: list }] = [useView("inbox"), useRuns()];
  if (!summary || !inbox || !list) return html`<${Missing} refusal=${refusal} />`;

  function catchUp() {
    caughtUp.set(summary.until);
    adjust({ since: null });
  }
  const options = [...(lastTime ? [["", "Since I caught up"]] : []), ["1d", "Day"], ["7d", "Week"]];
  return html`
    <${Heading} title=${html`Since <${When} time=${summary.since} />`}>
      <div class="actions"><${Tabs} name="since" chosen=${since} options=${options} /><${Button} onClick=${catchUp}>I have caught up<//></div>
    <//>
    <${Summary} summary=${summary} inbox=${inbox} list=${list} />`;
}
