// A workspace, served and open in the browser that the tests of one file share.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { repository } from "../sandbox.mjs";
import { isFirefox, launch, serve } from "./browser.mjs";

export const browser = await launch();
after(() => browser.close());

/** A script for a night's queue: TICKET-001 waits for review, TICKET-002 has landed, and TICKET-003 has crashed. */
export const NIGHT = `git branch -M main; ${fileURLToPath(new URL("../../scripts/night.sh", import.meta.url))}`;

/** Runs a script in which `r` is git runnrr, serves the workspace, and opens a view. */
export async function opened(t, script, { view = "board", ...options } = {}) {
  const { home, project, env, git } = repository();
  const sh = (line) => execFileSync("sh", ["-ec", `r() { git runnrr "$@"; }; ${line}`], { cwd: project, env, encoding: "utf8", stdio: "pipe" });
  sh(`git commit -q --allow-empty -m Start; git config runnrr.worker "sh -c 'echo OK'"; r init; ${script}`);
  let server = await serve(project, env);
  const background = [];
  const context = await browser.newContext(options);
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  context.on("request", (sent) => /^(file:|http:\/\/127\.0\.0\.1:)/.test(sent.url()) || faults.push(sent.url()));
  context.setDefaultTimeout(15000);
  t.after(async () => {
    await context.close();
    await Promise.all(background.map((stop) => stop()));
    const code = await server.stop();
    rmSync(home, { recursive: true, maxRetries: 3 });
    assert.deepEqual([code, faults], [0, []]);
  });
  const page = await context.newPage();
  await page.goto(server.url.replace("home", view));
  await page.locator("main h1").waitFor({ state: "attached" });
  return {
    ...{ page, sh, git, project, env, url: new URL(server.url) },
    server: () => server,
    /** Serves this folder, or the same again, on the same port. Gives the new link. */
    async restart(folder = project) {
      await server.stop();
      server = await serve(folder, env, new URL(server.url).port);
      return server.url;
    },
    /** Starts git runnrr, and leaves it running until the test ends. */
    inBackground(...words) {
      const child = spawn("git-runnrr", words, { cwd: project, env, stdio: "ignore" });
      const exited = once(child, "exit");
      background.push(() => (child.kill("SIGINT"), exited));
      return child;
    },
    /** Firefox cannot be made to drag from outside, so there the page gets the events that a drag would give. */
    async drag(card, column) {
      const target = page.getByRole("region", { name: column });
      if (!isFirefox) return card.dragTo(target);
      const dataTransfer = await page.evaluateHandle(() => new DataTransfer());
      const element = await card.elementHandle();
      await element.dispatchEvent("dragstart", { dataTransfer });
      await target.dispatchEvent("drop", { dataTransfer });
      await element.dispatchEvent("dragend", { dataTransfer });
    },
    dialog: (name) => page.getByRole("dialog", { name }),
    ticket: (id) => JSON.parse(sh(`r describe ${id} --json`)).ticket,
    card: (number, status) => page.locator(`.column[data-key=${status}] .card[data-key=TICKET-00${number}]`),
    visit: (address) => page.evaluate((hash) => (location.hash = hash), address),
    press: (name) => page.getByRole("button", { name, exact: true }).last().click(),
    shown: (text) => page.getByText(text).first().waitFor(),
    closed: () => page.locator("dialog").first().waitFor({ state: "detached" }),
  };
}
