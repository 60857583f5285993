// The cumulative flow, and how long tickets take.
import { html } from "./base/html.js";
import { observable } from "./base/observable.js";
import { Empty, Heading, Missing, Panel, Tabs, Tile } from "./base/parts.js";
import { href, hrefWith, route } from "./base/route.js";
import { useView } from "./base/views.js";
import { STATUSES, counted, duration } from "./base/words.js";

const MARGIN = { left: 48, right: 12, top: 10, bottom: 26 };
const MOST_DOTS = 1000;
const DURATIONS = [0, 60, 600, 3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400, 365 * 86400];

const pageWidth = observable(document.documentElement.clientWidth);
addEventListener("resize", () => pageWidth.set(document.documentElement.clientWidth));

/** @param {number} hours @returns {any} */
function dateStyle(hours) {
  const [day, clock] = [{ month: "short", day: "numeric" }, { hour: "2-digit", minute: "2-digit" }];
  if (hours > 24 * 200) return { ...day, year: "numeric" };
  if (hours > 24 * 6) return day;
  if (hours > 24) return { ...day, ...clock };
  return hours > 0.1 ? clock : { ...clock, second: "2-digit" };
}

/** Axes and a grid. `marks` are shares of the height with their labels, and `draw` is given both scales. */
function Chart({ label, frame: { width, start, end }, height, marks, draw }) {
  const x = (time) => MARGIN.left + ((time - start) / (end - start || 1)) * (width - MARGIN.left - MARGIN.right);
  const y = (share) => height - MARGIN.bottom - share * (height - MARGIN.top - MARGIN.bottom);
  // No two labels name the same second.
  const steps = Math.min(6, Math.max(1, Math.floor(width / 170)), Math.floor((end - start) / 1000));
  const dates = Array.from({ length: steps + 1 }, (_, step) => {
    const time = start + ((end - start) * step) / (steps || 1);
    const anchor = step === 0 ? "start" : step === steps ? "end" : "middle";
    return html`<text x=${x(time)} y=${height - 6} text-anchor=${anchor}>${new Date(time).toLocaleString(undefined, dateStyle((end - start) / 3600e3))}</text>`;
  });
  const grid = marks.map(([share, text]) => html`
    <line class="grid" x1=${MARGIN.left} x2=${width - MARGIN.right} y1=${y(share)} y2=${y(share)} />
    <text x=${MARGIN.left - 8} y=${y(share) + 4} text-anchor="end">${text}</text>`);
  return html`<svg class="chart" viewBox=${`0 0 ${width} ${height}`} role="group" aria-label=${label}>${grid}${dates}${draw(x, y)}</svg>`;
}

function Cumulative({ samples, frame, hidesDone }) {
  const statuses = Object.keys(STATUSES).slice(0, hidesDone ? -1 : undefined);
  const above = (sample, place) => sample.counts.slice(place, statuses.length).reduce((sum, count) => sum + count, 0);
  const most = Math.max(1, ...samples.map((sample) => above(sample, 0)));
  const magnitude = 10 ** Math.max(0, Math.floor(Math.log10(most / 5)));
  const step = [1, 2, 5, 10].map((size) => size * magnitude).find((size) => size * 5 >= most) ?? 1;
  const top = Math.ceil(most / step) * step;
  const marks = Array.from({ length: top / step + 1 }, (_, place) => [(place * step) / top, (place * step).toLocaleString("en")]);

  function draw(x, y) {
    const outline = (place) => samples.map((sample) => `${x(Date.parse(sample.time))},${y(above(sample, place) / top)}`);
    const band = (status, place) => html`<polygon class=${`band is-${status}`} points=${[...outline(place), ...outline(place + 1).reverse()].join(" ")} />`;
    const width = (x(frame.end) - x(frame.start)) / samples.length;
    const probe = ({ time, counts }, place) => {
      const lines = [new Date(time).toLocaleString(), ...Object.values(STATUSES).map((name, place) => `${name}: ${counts[place]}`)];
      return html`<rect class="probe" x=${x(frame.start) + place * width} y=${y(1)} width=${width} height=${y(0) - y(1)}><title>${lines.join("\n")}</title></rect>`;
    };
    return [statuses.map(band), samples.map(probe)];
  }
  return html`<${Chart} label="Cumulative flow" frame=${frame} height=${320} marks=${marks} draw=${draw} />`;
}

function Durations({ title, meaning, finished, measure, spread, frame }) {
  if (!spread) return html`<${Panel} title=${title}><p class="hint">${meaning}</p><${Empty}>No ticket has gone all that way in this time.<//><//>`;
  const dots = finished.filter((ticket) => ticket[measure] !== null).slice(-MOST_DOTS);
  // Logarithmic, since minutes and months stand side by side.
  const top = Math.max(600, ...dots.map((ticket) => ticket[measure])) * 1.3;
  const share = (seconds) => Math.log1p(seconds / 60) / Math.log1p(top / 60);
  const marked = DURATIONS.filter((seconds) => seconds <= top && (seconds !== 60 || top < 86400));
  const draw = (x, y) => dots.map((ticket) => html`
    <a href=${href(ticket.id)} tabindex="-1">
      <title>${ticket.id}: ${duration(ticket[measure])}</title>
      <circle class="dot" cx=${x(Date.parse(ticket.time))} cy=${y(share(ticket[measure]))} r="4" />
    </a>`);
  return html`
    <${Panel} title=${title}>
      <p class="hint">${meaning}${spread.count > dots.length && ` The dots are the newest ${MOST_DOTS}.`}</p>
      <div class="tiles">
        <${Tile} count=${duration(spread.median_seconds)}>median<//>
        <${Tile} count=${duration(spread.p85_seconds)}>85% within<//>
        <${Tile} count=${spread.count}>${spread.count === 1 ? "ticket" : "tickets"}<//>
      </div>
      <${Chart} label=${title} frame=${frame} height=${240} marks=${marked.map((seconds) => [share(seconds), duration(seconds)])} draw=${draw} />
    <//>`;
}

function Charts({ flow: { samples, finished, cycle, lead }, hidesDone }) {
  const width = Math.max(300, Math.min(pageWidth.use(), 1280) - 80);
  const frame = { start: Date.parse(samples[0].time), end: Date.parse(samples.at(-1).time), width };
  const half = { ...frame, width: width > 820 ? width / 2 - 28 : width };
  const legend = Object.entries(STATUSES).map(([status, name], place) => html`<span class=${`key is-${status}`}>${name} <b>${samples.at(-1).counts[place]}</b></span>`);
  return html`
    <${Panel} title="Cumulative flow">
      <p class="legend">${legend}<a href=${hrefWith({ open: !hidesDone && "1" })}>${hidesDone ? "Show done" : "Hide done"}</a></p>
      <${Cumulative} samples=${samples} frame=${frame} hidesDone=${hidesDone} />
      <p class="hint">${counted(finished.length, "ticket")} finished in this time. Cancelled ones are left out, and imported ones go by their own dates.</p>
    <//>
    <div class="halves">
      <${Durations} title="Cycle time" meaning="From a ticket's first start until it was done." finished=${finished} measure="cycle_seconds" spread=${cycle} frame=${half} />
      <${Durations} title="Lead time" meaning="From a ticket's creation until it was done." finished=${finished} measure="lead_seconds" spread=${lead} frame=${half} />
    </div>
    <p class="hint">A median or percentile that falls between two tickets lies between their times, in proportion.</p>`;
}

export function Flow() {
  const { since = "", open } = route.get().given;
  const { data, refusal } = useView(since ? `flow-${since}` : "flow");
  if (!data) return html`<${Missing} refusal=${refusal} />`;
  return html`
    <${Heading} title="Flow"><${Tabs} name="since" chosen=${since} options=${[["1d", "Day"], ["7d", "Week"], ["30d", "Month"], ["", "All"]]} /><//>
    ${data.samples.at(-1).counts.some(Boolean) ? html`<${Charts} flow=${data} hidesDone=${open} />` : html`<${Empty}>There are no tickets yet.<//>`}`;
}
