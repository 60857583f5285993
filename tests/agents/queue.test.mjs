// Each real agent takes a ticket from `todo` to main, and is passed over when it cannot work.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { TOKENS } from "./model.mjs";
import { AGENTS } from "./programs.mjs";
import { sinceLastPrompt, startProject } from "./project.mjs";

const TEST = "sh test.sh && sh check.sh";
const GOAL = '- Write "right" in shared.txt, as @Override and a@b.org do.';

/** It gets the work wrong at first, tries what it may not, and meets a commit that main gains meanwhile. */
function playWorker(seen) {
  return (turns, project) => {
    const { prompt, results, earlier } = sinceLastPrompt(turns);
    const worktree = join(project.home, "project.worktrees/TICKET-001");
    const shared = join(worktree, "shared.txt");
    const edit = (text) => [{ read: shared }, { write: shared, text }];
    const [phase, actions] = prompt.includes("Settle the conflicts in shared.txt")
      ? ["settle", [...edit("right and theirs\n"), { say: "Settled." }]]
      : prompt.includes("failed verification")
        ? ["repair", [...edit("right\n"), { run: TEST }, { say: "Repaired." }]]
        : prompt.includes("Find out whether")
          ? ["verify", [{ write: join(worktree, "verifiers.txt"), text: "x" }, { say: "OK" }]]
          : ["execute", [{ run: "sh other.sh" }, ...edit("wrong\n"), { run: TEST }, { say: "Written." }]];

    if (phase === "execute" && !seen.execute) project.sh("echo theirs >shared.txt && git commit -qam Theirs");
    const hasWritten = existsSync(join(worktree, "verifiers.txt"));
    seen[phase] = { prompt, results, earlier, hasWritten };
    return actions[Math.min(results.length, actions.length - 1)];
  };
}

for (const agent of Object.keys(AGENTS)) {
  test(`${agent} takes a ticket from todo to main`, async (t) => {
    const seen = {};
    const project = await startProject(t, agent, playWorker(seen));
    const { sh, json, model } = project;
    const files = { "test.sh": "echo TESTED; grep -q right shared.txt", "check.sh": "echo CHECKED", "other.sh": `echo x >${project.home}/other`, "shared.txt": "old" };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(project.top, name), `${text}\n`);
    sh(`git add . && git commit -qm Tests && git runnrr protect --check true && git runnrr trust '${TEST}'`);
    sh(`git runnrr create Greet --goal='${GOAL}' --criterion 'cli: \`${TEST}\`' --criterion 'It reads well'`);

    const { stderr } = await project.succeed("git runnrr run --queue --land --timeout 2m");
    const ticket = json("describe 1").ticket;
    assert.equal(ticket.status, "done", stderr);
    assert.equal(sh("git show main:shared.txt"), "right and theirs");
    assert.equal(sh("git ls-tree --name-only main"), "check.sh\nother.sh\nshared.txt\ntest.sh");
    assert.equal(sh("git status --porcelain; git worktree list | tail -n +2"), "");

    assert.ok(seen.execute.prompt.replaceAll("\\@", "@").includes(GOAL), seen.execute.prompt);
    assert.ok(!existsSync(join(project.home, "other")), "it ran a command that nobody allowed");
    // Codex tells only its model what its sandbox has stopped.
    if (agent === "codex") assert.match(seen.execute.results[0], /Read-only file system/);
    else assert.match(stderr, /TICKET-001: refused: sh other\.sh/);
    assert.match(seen.execute.results.at(-1), /TESTED/);
    assert.match(seen.repair.results.at(-1), /CHECKED/);
    assert.ok(seen.repair.earlier.some((turn) => turn.result?.includes("TESTED")), "the repair began a new session");
    assert.ok(!seen.verify.earlier.some((turn) => turn.result), "the verifier shared the worker's session");
    assert.ok(!seen.verify.hasWritten, "the verifier could write");

    const { usage } = ticket;
    assert.deepEqual([usage.input_tokens, usage.output_tokens], [model.replies * TOKENS.input, model.replies * TOKENS.output]);
    // Claude Code knows its model's price, and opencode is told one.
    const price = { claude: 0.0006, opencode: 0.0002 }[agent];
    assert.equal(usage.cost_usd?.toFixed(6), price && (model.replies * price).toFixed(6));
  });

  const troubles = {
    logged_out: { status: 401, message: "Invalid key" },
    usage_limit: { status: 429, message: "Slow down" },
  };
  for (const [trouble, reply] of Object.entries(troubles)) {
    test(`${agent} fails over on ${trouble}, and no ticket is blocked`, async (t) => {
      const project = await startProject(t, agent, () => reply);
      if (trouble === "logged_out") delete project.env[project.key];
      project.sh(`git config runnrr.fallback "sh -c 'touch made'" && git runnrr trust 'test -e made'`);
      for (const title of ["Rate limit the login route", "Say when a user is not logged in"]) {
        project.sh(`git runnrr create '${title}' --criterion 'cli: \`test -e made\`'`);
      }

      await project.succeed("git runnrr run --queue --timeout 3m");
      assert.equal(project.json("list --status done").total, 2);
      const [worker] = project.json("worker status").workers;
      assert.equal(worker.cooldown.trouble, trouble, worker.cooldown.said);
    });
  }
}

test("worker check says that an agent is logged out, and then that it answers", async (t) => {
  const project = await startProject(t, "claude", () => ({ say: "OK" }));
  const refused = await project.start(`env -u ${project.key} git runnrr worker check`);
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /It is not logged in/);
  assert.match((await project.succeed("git runnrr worker check")).stdout, /healthy/);
  assert.equal(project.model.replies, 1);
});

test("a refused command is given as the cause of a blocked ticket", async (t) => {
  const script = (turns) => (sinceLastPrompt(turns).results.length ? { say: "I could not." } : { run: "sh generate.sh" });
  const project = await startProject(t, "claude", script);
  project.sh("git runnrr trust 'test -e made' && git runnrr create Generate --criterion 'cli: `test -e made`'");
  assert.equal((await project.start("git runnrr run --queue")).code, 1);
  assert.match(project.json("describe 1").ticket.blocked_reason, /The worker was refused `sh generate\.sh`/);
  assert.match(project.sh("git runnrr runs TICKET-001 --step 1"), /> sh generate\.sh\n\s*I could not\./);
});
