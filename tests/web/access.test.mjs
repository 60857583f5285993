// Every screen, for eyes, screen readers and fingers.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import axe from "axe-core";

import { NIGHT, opened } from "./opened.mjs";

const MORE = `r epic create Checkout --goal 'See [the plan](https://example.invalid)'; r create Slow --epic 1 --tag ux --priority high --criterion 'cli: \`true\`'
  r create After --blocked-by 4 --epic 1; r create Ask --task 'question: Which **store**?'; r run 6 --agent bot || true
  r adr create Decimal --context C --decision D; r web --export ../site`;
const PUBLIC = ["board", "TICKET-001", "EPIC-001", "ADR-001", "decisions", "graph", "flow"];
const SCREENS = ["home", "inbox", "runs", "run-TICKET-003", "run-TICKET-004", "review-TICKET-001", ...PUBLIC];

async function withEveryScreen(t, options) {
  const web = await opened(t, `${NIGHT}; ${MORE}`, { view: "runs", ...options });
  web.inBackground("run", "--queue", "--trust");
  await web.shown("Reading the basket's code");
  const show = async (screen) => {
    await web.visit(`#/${screen}`);
    await web.page.locator(`main[data-key=${screen}] h1`).waitFor({ state: "attached" });
    if (/^(run|review)-/.test(screen)) await web.page.locator("[class^=token]").first().waitFor({ state: "attached" });
  };
  return { ...web, show };
}

test("axe finds no serious fault on any screen, in either theme, nor in an export", async (t) => {
  const { page, project, show, press } = await withEveryScreen(t);
  const faults = [];
  async function examine(name) {
    for (const theme of ["light", "dark"]) {
      const violations = await page.evaluate(async (theme) => {
        document.documentElement.dataset.theme = theme;
        return (await window.axe.run({ resultTypes: ["violations"], preload: false })).violations;
      }, theme);
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      faults.push(...serious.map(({ id, nodes }) => `${name}, ${theme}: ${id} at ${nodes[0].target}: ${nodes[0].any[0]?.message}`));
    }
  }

  await page.evaluate(axe.source);
  for (const screen of SCREENS) await show(screen).then(() => examine(screen));
  await show("board");
  await page.locator(".card").first().press("x");
  await examine("a selection");
  await press("New ticket");
  await examine("a form");

  await page.goto(pathToFileURL(join(project, "../site/index.html")).href);
  await page.evaluate(axe.source);
  for (const screen of PUBLIC) await show(screen).then(() => examine(`the export's ${screen}`));
  assert.deepEqual(faults, []);
});

test("on a phone no screen overflows, controls are large enough, and Done is one tap away", async (t) => {
  const { page, show } = await withEveryScreen(t, { viewport: { width: 360, height: 700 } });
  const smallControls = () => {
    const controls = [...document.querySelectorAll("button, select, summary, nav a, .tile, .pick, input:not([type=checkbox])")];
    return controls.filter((it) => it.offsetHeight > 0 && it.offsetHeight < 44).map((it) => it.outerHTML.slice(0, 80));
  };
  for (const screen of SCREENS) {
    await show(screen);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth > innerWidth), false, screen);
    assert.deepEqual(await page.evaluate(smallControls), [], screen);
  }
  await show("board");
  await page.getByRole("button", { name: "Done 1" }).click();
  assert.ok((await page.getByRole("region", { name: "Done" }).boundingBox()).y < 700);
});

test("the theme can be switched", async (t) => {
  const { page, press } = await opened(t, "r create Login");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await press("Theme");
  assert.deepEqual([light, await background()], ["rgb(245, 246, 248)", "rgb(17, 20, 24)"]);
});
