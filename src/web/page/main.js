// Which view an address shows.
import { render } from "preact";
import { useLayoutEffect } from "preact/hooks";

import { Overlays } from "./base/dialogs.js";
import { html } from "./base/html.js";
import { Empty } from "./base/parts.js";
import { isExport, isReadOnly, route } from "./base/route.js";
import { about, follow, generation, readAgain, trouble } from "./base/server.js";
import { keepSteady } from "./base/steady.js";
import { exported } from "./base/views.js";
import { Board } from "./board/board.js";
import { Decisions } from "./decisions.js";
import { Entity } from "./entity/entity.js";
import { Flow } from "./flow.js";
import { reopenForm } from "./forms.js";
import { Frame } from "./frame.js";
import { Graph } from "./graph.js";
import { Home } from "./home.js";
import { Inbox } from "./inbox.js";
import { LandingProgress } from "./landing.js";
import { Review } from "./review/review.js";
import { Run, Runs } from "./runs.js";

const PAGES = { home: Home, board: Board, inbox: Inbox, runs: Runs, decisions: Decisions, graph: Graph, flow: Flow };
/** These have no past, and no export. */
const OF_THE_PRESENT = [Home, Inbox, Runs, Run, Review];

const OnlyNow = () => html`<${Empty}>This view is only of the present.<//>`;

/** @param {string} page */
function viewFor(page) {
  if (Object.hasOwn(PAGES, page)) return PAGES[page];
  if (page.startsWith("review-")) return Review;
  return /^run-/i.test(page) ? Run : Entity;
}

const isOffered = (View) => !isReadOnly() || !OF_THE_PRESENT.includes(View);

function App() {
  const { page } = route.use();
  // Drafts are kept for each project, so no view is drawn until that is known.
  const isReached = generation.use() > 0;
  useLayoutEffect(() => void (isReached && page !== "board" && scrollTo(0, 0)), [page]);
  useLayoutEffect(() => void (isReached && reopenForm()), [isReached]);

  // A first painting would hold up the first request.
  if (!trouble.use() && !isReached) return null;
  const View = isOffered(viewFor(page)) ? viewFor(page) : OnlyNow;
  return html`
    <${Frame} pages=${Object.keys(PAGES).filter((name) => isOffered(PAGES[name]))} />
    <main key=${page} data-key=${page} class=${page === "board" ? "wide" : undefined}>${isReached && html`<${View} name=${page} />`}</main>
    ${!isReadOnly() && html`<${LandingProgress} />`}
    <${Overlays} />`;
}

keepSteady();
if (isExport) {
  exported("about").then((view) => about.set({ ...about.get(), ...view }));
  readAgain();
} else {
  follow();
}
render(html`<${App} />`, document.getElementById("app") ?? document.body);
