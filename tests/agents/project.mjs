// A sealed project in which one real agent talks to a scripted model.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { startModel } from "./model.mjs";
import { environment } from "./programs.mjs";

/** `script` gets the turns and the project. The test's end removes everything. */
export async function startProject(test, agent, script) {
  // Codex will not keep its helpers under the temporary directory.
  const home = realpathSync(mkdtempSync("/var/tmp/runnrr-"));
  const top = join(home, "project");
  const model = await startModel((turns) => script(turns, project));
  const { key, env } = environment(agent, home, model.url);
  test.after(() => {
    model.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });

  const sh = (command) => execFileSync("sh", ["-ec", command], { cwd: top, env, encoding: "utf8", stdio: "pipe" }).trim();
  /** For whatever calls the model, which answers from this same process. */
  const start = (command, more = {}) =>
    new Promise((resolve) => {
      const options = { cwd: top, env: { ...env, ...more }, timeout: 400_000 };
      execFile("sh", ["-c", command], options, (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr })).stdin.end();
    });
  const succeed = async (command, more) => {
    const ended = await start(command, more);
    assert.equal(ended.code, 0, ended.stdout + ended.stderr);
    return ended;
  };
  const json = (command) => JSON.parse(sh(`git runnrr --json ${command}`));
  const project = { home, top, key, env, model, sh, start, succeed, json };

  mkdirSync(top);
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@example.invalid\n");
  sh(`git init -q -b main && git commit -q --allow-empty -m Start && git runnrr init && git config runnrr.worker ${agent}`);
  return project;
}

/** The newest prompt of ours, and what the tools have answered since. */
export function sinceLastPrompt(turns) {
  const place = turns.findLastIndex((turn) => turn.said?.includes("# What to do"));
  const results = turns.slice(place + 1).flatMap((turn) => turn.result ?? []);
  return { prompt: turns[place]?.said ?? "", results, earlier: turns.slice(0, Math.max(place, 0)) };
}
