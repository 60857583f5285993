// The views that only read: decisions, graph, flow, the past and an export.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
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

test("decisions, graph and flow are shown", async (t) => {
  const web = await opened(t, PLANNED);
  await assertOverviews(web);
  await web.visit("#/graph");
  await web.shown("effort 3");
  const width = async () => (await web.page.locator(".drawing svg").boundingBox()).width;
  const before = await width();
  await web.press("Zoom out");
  assert.ok((await width()) < before);
});

test("long arrows keep apart, and the arrow that closes a cycle is drawn", async (t) => {
  const chain = "r create A; r create B --blocked-by 1; r create C --blocked-by 2 --blocked-by 1; r create D --blocked-by 3 --blocked-by 1";
  const clone = "git init -q --bare ../o; git remote add origin ../o; r create E; r create F; r sync; git clone -q ../o ../two";
  const cycle = "(cd ../two; r link 5 --blocked-by 6 --sync); r link 6 --blocked-by 5 --sync";
  const { page } = await opened(t, `${chain}; ${clone}; ${cycle}`, { view: "graph" });
  const paths = await page.locator(".edge:not(.returning)").evaluateAll((edges) => edges.map((edge) => edge.getAttribute("d")));
  const lanes = paths.map((path) => /,([\d.]+)H/.exec(path)?.[1]).filter(Boolean);
  assert.deepEqual([lanes.length, new Set(lanes).size], [2, 2]);
  assert.ok((await page.locator(".edge.returning").count()) > 0);
});

test("the past is shown read-only, and stays the same past", async (t) => {
  const { page, card, press, sh, shown } = await opened(t, "r create Login; r start 1; r update 1 --title Renamed");
  await press("Time travel");
  await page.getByRole("textbox").fill("runnrr~2");
  await press("Show");
  await page.waitForURL(/at=[0-9a-f]{40}/);
  sh("r log 1 Later; r log 1 'Later still'");
  await card(1, "todo").click();
  await page.getByRole("heading", { name: "Login" }).waitFor();
  await page.keyboard.press("Escape");
  await card(1, "todo").click();
  await shown("Timeline");
  assert.deepEqual([await page.locator("main button").count(), await page.locator(".timeline li").count()], [0, 1]);
  await page.getByRole("link", { name: "Back to the present" }).click();
  await page.getByRole("heading", { name: "Renamed" }).waitFor();
});

test("an export works from files alone, and replaces only an earlier export", async (t) => {
  const web = await opened(t, `${PLANNED}; r update 1 --goal 'Public, as is TICKET-2'; r web --export site; r web --export site`);
  const { page, project, env } = web;
  await page.goto(pathToFileURL(join(project, "site/index.html")).href);
  await web.card(1, "todo").click();
  await web.shown("Public");
  assert.equal(await page.locator("main button, main input:enabled, summary").count(), 0);
  await page.getByRole("link", { name: "TICKET-2" }).click();
  await page.getByRole("heading", { name: "B", exact: true }).waitFor();
  await assertOverviews(web);
  writeFileSync(join(project, "index.html"), "Mine");
  assert.match(spawnSync("git", ["runnrr", "web", "--export", "."], { cwd: project, env, encoding: "utf8" }).stderr, /neither empty nor an earlier export/);
});
