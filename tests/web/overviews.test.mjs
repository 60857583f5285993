// The views that only read: decisions, graph, flow, the past and an export.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { opened } from "./opened.mjs";

const PLANNED = `r create A --effort 3; r create B --blocked-by 1; r create C; r start 3; r done 3
  r adr create Old --context C --decision D; r adr accept 1; r adr create New --context C --decision D --supersedes 1; r adr accept 2`;

async function assertOverviews({ page, visit }) {
  await visit("#/decisions");
  assert.match(await page.locator(".chain").innerText(), /ADR-002\s+New\s+accepted[^]*ADR-001\s+Old\s+superseded/);
  await visit("#/graph");
  assert.match(await page.locator(".lead").innerText(), /TICKET-001 → TICKET-002.*effort 4/);
  assert.equal(await page.locator(".edge.critical").count(), 1);
  await visit("#/flow");
  assert.match(await page.locator(".legend").innerText(), /To do 2[^]*Done 1/);
  assert.equal(await page.locator("[aria-label='Cycle time'] circle").count(), 1);
}

test("decisions, graph and flow are shown, and no view overflows a narrow dark screen", async (t) => {
  const web = await opened(t, PLANNED, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
  await assertOverviews(web);
  for (const view of ["board", "TICKET-002", "decisions", "graph", "flow", "inbox"]) {
    await web.visit(`#/${view}`);
    await web.page.locator(`main[data-key=${view}]`).waitFor();
    assert.equal(await web.page.evaluate(() => document.documentElement.scrollWidth), 360, view);
  }
  const background = () => web.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await web.press("Theme");
  assert.deepEqual([dark, await background()], ["rgb(17, 20, 24)", "rgb(245, 246, 248)"]);
});

test("the past is shown read-only", async (t) => {
  const { page, card, press } = await opened(t, "r create Login; r start 1; r update 1 --title Renamed");
  await press("Time travel");
  await page.getByRole("textbox").fill("runnrr~2");
  await press("Show");
  await card(1, "todo").click();
  await page.getByRole("heading", { name: "Login" }).waitFor();
  assert.deepEqual([await page.locator("main button").count(), await page.locator(".timeline li").count()], [0, 1]);
  await page.getByRole("link", { name: "Back to the present" }).click();
  await page.getByRole("heading", { name: "Renamed" }).waitFor();
});

test("an export works from files alone, and replaces only an earlier export", async (t) => {
  const web = await opened(t, `${PLANNED}; r update 1 --goal Secret; r update 1 --goal 'Public <!-- Secret -->'; r log 1 'Noted <!-- Secret -->'; r web --export site; r web --export site`);
  const { page, project, env } = web;
  await page.goto(pathToFileURL(join(project, "site/index.html")).href);
  await web.card(1, "todo").click();
  await web.shown("Public");
  assert.equal(await page.locator("main button, main input, summary").count(), 0);
  assert.equal(readFileSync(join(project, "site/data/TICKET-001.js"), "utf8").includes("Secret"), false);
  await assertOverviews(web);
  writeFileSync(join(project, "index.html"), "Mine");
  assert.match(spawnSync("git", ["runnrr", "web", "--export", "."], { cwd: project, env, encoding: "utf8" }).stderr, /neither empty nor an earlier export/);
});
