// A workspace, served and open in the browser that the tests of one file share.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { after } from "node:test";

import { repository } from "../sandbox.mjs";
import { launch, serve } from "./browser.mjs";

export const browser = await launch();
after(() => browser.close());

/** Runs a script in which `r` is git runnrr, serves the workspace, and opens the board. */
export async function opened(t, script, options = {}) {
  const { home, project, env, git } = repository();
  const sh = (line) => execFileSync("sh", ["-ec", `r() { git runnrr "$@"; }; ${line}`], { cwd: project, env, encoding: "utf8", stdio: "pipe" });
  sh(`git commit -q --allow-empty -m Start; git config runnrr.worker "sh -c 'echo OK'"; r init; ${script}`);
  const server = await serve(project, env);
  const context = await browser.newContext(options);
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  context.on("request", (sent) => /^(file:|http:\/\/127\.0\.0\.1:)/.test(sent.url()) || faults.push(sent.url()));
  context.setDefaultTimeout(15000);
  t.after(async () => {
    await context.close();
    const code = await server.stop();
    rmSync(home, { recursive: true });
    assert.deepEqual([code, faults], [0, []]);
  });
  const page = await context.newPage();
  await page.goto(server.url);
  await page.locator(".columns").waitFor();
  return {
    ...{ page, sh, git, project, env, url: new URL(server.url) },
    ticket: (id) => JSON.parse(sh(`r describe ${id} --json`)).ticket,
    card: (number, status) => page.locator(`.column[data-key=${status}] .card[data-key=TICKET-00${number}]`),
    visit: (address) => page.evaluate((hash) => (location.hash = hash), address),
    press: (name) => page.getByRole("button", { name, exact: true }).last().click(),
    shown: (text) => page.getByText(text).first().waitFor(),
    closed: () => page.locator("dialog").first().waitFor({ state: "detached" }),
  };
}
