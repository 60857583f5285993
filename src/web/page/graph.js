// Which ticket waits for which. Each group of connected tickets is drawn by itself, from left to right.
import { useState } from "preact/hooks";

import { classes, html } from "./base/html.js";
import { Button, Chip, Empty, Heading, IdLink, Missing, Tabs } from "./base/parts.js";
import { href, hrefWith, route } from "./base/route.js";
import { useView } from "./base/views.js";
import { STATUSES, counted, grouped } from "./base/words.js";

const BOX = { width: 232, height: 62, across: 288, down: 94 };
const BEND = BOX.across - BOX.width;
/** Room for the arrow that closes a cycle. */
const MARGIN = 24;
/** Long arrows run in the gap below a row, each in one of these lanes. */
const LANES = 6;
const GROUPS_AT_ONCE = 40;
const STEPS_NAMED = 30;

function connected(nodes) {
  const leaders = new Map(nodes.map((node) => [node.id, node.id]));
  function leader(id) {
    while (leaders.get(id) !== id) {
      leaders.set(id, leaders.get(leaders.get(id)));
      id = leaders.get(id);
    }
    return id;
  }
  for (const node of nodes) for (const blocker of node.blocked_by) leaders.set(leader(node.id), leader(blocker));
  return [...grouped(nodes, (node) => leader(node.id)).values()];
}

/** Each ticket's corner. It goes level with its blockers, or on the first free row below. */
function corners(nodes) {
  const rows = new Map();
  for (const [depth, column] of [...grouped(nodes, (node) => node.depth)].sort(([one], [other]) => one - other)) {
    const level = (node) => {
      const levels = node.blocked_by.filter((id) => rows.has(id)).map((id) => rows.get(id));
      return depth > 0 && levels.length > 0 ? Math.min(...levels) : 0;
    };
    let free = 0;
    for (const [node, wanted] of column.map((node) => [node, level(node)]).sort((one, other) => one[1] - other[1])) {
      rows.set(node.id, Math.max(free, wanted));
      free = rows.get(node.id) + 1;
    }
  }
  return new Map(nodes.map((node) => [node.id, [node.depth * BOX.across + MARGIN, rows.get(node.id) * BOX.down + 2]]));
}

/** From a blocker's right side to a waiter's left. `takeLane` gives the height at which it may pass other tickets. */
function arrow([left, top], [x, y], takeLane) {
  const [startX, startY, endY] = [left + BOX.width, top + BOX.height / 2, y + BOX.height / 2];
  const head = "m-6,-4l6,4l-6,4";
  if (x - startX === BEND) return `M${startX},${startY}C${startX + BEND / 2},${startY} ${x - BEND / 2},${endY} ${x - 2},${endY}${head}`;

  const lane = takeLane(top);
  if (x < startX) return `M${startX},${startY}h14V${lane}H${x - 16}V${endY}H${x - 2}${head}`;
  const dip = `C${startX + BEND / 2},${startY} ${startX + BEND / 2},${lane} ${startX + BEND},${lane}`;
  return `M${startX},${startY}${dip}H${x - BEND}C${x - BEND / 2},${lane} ${x - BEND / 2},${endY} ${x - 2},${endY}${head}`;
}

function Node({ node, corner: [x, y], isCritical }) {
  const state = node.in_cycle ? "In a cycle" : node.cancelled ? "Cancelled" : STATUSES[node.status];
  return html`
    <foreignObject x=${x} y=${y} width=${BOX.width} height=${BOX.height}>
      <a href=${href(node.id)} title=${node.title} class=${classes("node", `is-${node.status}`, node.cancelled && "cancelled", isCritical && "critical")}>
        <span class="top"><span class="id">${node.id}</span><span class="state">${state} · effort ${node.estimated_effort}</span></span>
        <span class="title">${node.title}</span>
      </a>
    </foreignObject>`;
}

/** A `zoom` of 0 fits it to the page. */
function Drawing({ nodes, critical, zoom }) {
  const places = corners(nodes);
  const used = new Map();
  function takeLane(top) {
    used.set(top, (used.get(top) ?? -1) + 1);
    return top + BOX.height + 5 + (used.get(top) % LANES) * 4.5;
  }
  const edge = (blocker, waiter) => {
    const [from = [], to = []] = [places.get(blocker), places.get(waiter)];
    const kind = classes("edge", critical.get(waiter) === critical.get(blocker) + 1 && "critical", to[0] <= from[0] && "returning");
    return html`<path class=${kind} d=${arrow([from[0], from[1]], [to[0], to[1]], takeLane)} />`;
  };
  const extent = (axis) => [...places.values()].reduce((most, place) => Math.max(most, place[axis]), 0);
  const [width, height] = [extent(0) + BOX.width + MARGIN, extent(1) + BOX.down];
  return html`
    <div class=${classes("drawing", !zoom && "fitted")}>
      <svg viewBox=${`0 0 ${width} ${height}`} width=${width * (zoom || 1)} height=${height * (zoom || 1)}>
        ${nodes.flatMap((node) => node.blocked_by.map((blocker) => edge(blocker, node.id)))}
        ${nodes.map((node) => html`<${Node} key=${node.id} node=${node} corner=${places.get(node.id)} isCritical=${critical.has(node.id)} />`)}
      </svg>
    </div>`;
}

export function Graph() {
  const { all = "", every } = route.get().given;
  const [zoom, setZoom] = useState(1);
  const { data, refusal } = useView(all ? "graph-all" : "graph");
  if (!data) return html`<${Missing} refusal=${refusal} />`;

  const { nodes, critical_path: path, critical_effort: effort } = data;
  const critical = new Map(path.map((id, place) => [id, place]));
  const weight = (group) => (group.some((node) => critical.has(node.id)) ? Infinity : group.length);
  const groups = connected(nodes).sort((one, other) => weight(other) - weight(one));
  const steps = path.slice(0, STEPS_NAMED).map((id, place) => html`${place > 0 && " → "}<${IdLink} id=${id} />`);
  const zoomBy = (factor) => setZoom(Math.min(2, Math.max(0.2, (zoom || 0.6) * factor)));
  return html`
    <${Heading} title="Dependencies">
      <div class="actions">
        <${Button} kind="repeats" onClick=${() => zoomBy(0.8)}>Zoom out<//>
        <${Button} kind="repeats" onClick=${() => zoomBy(1.25)}>Zoom in<//>
        <${Button} onClick=${() => setZoom(zoom ? 0 : 1)}>${zoom ? "Fit" : "Full size"}<//>
        <${Tabs} name="all" chosen=${all} options=${[["", "Open tickets"], ["1", "All"]]} />
      </div>
    <//>
    ${path.length > 0 && html`
      <p class="lead"><${Chip} tone="bad">critical path<//> ${steps}${path.length > STEPS_NAMED && " …"} The chain with the most work left: effort ${effort}.</p>`}
    ${nodes.length === 0 && html`<${Empty}>${all ? "No ticket waits for another." : "No open ticket waits for another."}<//>`}
    <div class="drawings">
      ${groups.slice(0, every ? undefined : GROUPS_AT_ONCE).map((group) => html`<${Drawing} key=${group[0].id} nodes=${group} critical=${critical} zoom=${zoom} />`)}
    </div>
    ${!every && groups.length > GROUPS_AT_ONCE && html`
      <p><a href=${hrefWith({ every: "1" })}>Show ${counted(groups.length - GROUPS_AT_ONCE, "smaller group")}</a></p>`}`;
}
