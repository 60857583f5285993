// What `setup` installs, as the real agents use it.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { startProject } from "./project.mjs";

const HEADLESS = {
  claude: "claude -p Begin",
  // It skips a hook that nobody has approved.
  codex: "codex exec --dangerously-bypass-hook-trust Begin",
  gemini: "GEMINI_CLI_TRUST_WORKSPACE=true gemini -p Begin",
};

function trustProject(agent, { home, top }) {
  if (agent === "codex") appendFileSync(join(home, ".codex/config.toml"), `[projects."${top}"]\ntrust_level = "trusted"\n`);
}

async function withClaimedTicket(t, agent) {
  const project = await startProject(t, agent, () => ({ say: "I am done." }));
  project.env.RUNNRR_AGENT = "bot";
  trustProject(agent, project);
  project.sh(`git runnrr setup ${agent} --stop-hook && git add . && git commit -qm Setup`);
  project.sh("git runnrr create 'Paint the shed' --criterion 'It is green' && git runnrr start 1");
  return project;
}

for (const [agent, command] of Object.entries(HEADLESS)) {
  test(`${agent} hears what is left when it stops, and is then let go`, async (t) => {
    const { model, succeed } = await withClaimedTicket(t, agent);
    await succeed(command);
    const mentions = model.bodies.map((body) => body.split("It is green").length - 1);
    assert.ok(mentions[0] > 0, "the start-up hook was not heard");
    assert.ok([2, 3].includes(mentions.length), `the model was asked ${mentions.length} times`);
    assert.ok(mentions[1] > mentions[0], "it was not told what is left");
  });

  test(`in a run, ${agent} hears from neither hook`, async (t) => {
    const { model, succeed, sh } = await withClaimedTicket(t, agent);
    sh("echo '- [ ] quick: Sweep' >../todo.md");
    await succeed("git runnrr run ../todo.md");
    assert.equal(model.replies, 1);
    assert.doesNotMatch(model.bodies[0], /Paint the shed/);
  });
}

test("claude has its ticket again after it compacts its context", async (t) => {
  const { model, succeed, sh } = await withClaimedTicket(t, "claude");
  const session = "7b0e3f52-6a51-4c0e-9d55-0f6f0d1a2b3c";
  await succeed(`claude -p Begin --session-id ${session}`);
  sh("git runnrr log 1 'The brush is in the van'");
  const { stdout } = await succeed(`claude -p /compact --resume ${session} --output-format stream-json --verbose`);
  const events = stdout.split("\n").filter(Boolean).map(JSON.parse);
  const hook = events.find((event) => event.subtype === "hook_response" && event.hook_name === "SessionStart:compact");
  assert.match(hook?.output ?? stdout, /^\{.*Paint the shed.*The brush is in the van/s);
  assert.ok(model.replies > 1);
});

/** Codex offers a server's tools in a namespace. */
const MCP_LOG = { claude: { tool: "mcp__runnrr__log" }, codex: { tool: "log", namespace: "mcp__runnrr" }, gemini: { tool: "mcp_runnrr_log" } };

for (const [agent, tool] of Object.entries(MCP_LOG)) {
  test(`in the queue, ${agent} may write through the MCP server, under its ticket's name`, async (t) => {
    const note = { ...tool, input: { id: "1", message: "From the worker" } };
    const project = await startProject(t, agent, (turns) => (turns.some((turn) => turn.result) ? { say: "OK" } : note));
    trustProject(agent, project);
    project.sh(`git runnrr setup ${agent} && git add . && git commit -qm Setup && git runnrr trust true && git runnrr create One --criterion 'cli: \`true\`'`);
    await project.succeed("git runnrr --agent night run --queue");
    const entry = project.json("describe 1").ticket.execution_log.find(({ message }) => message === "From the worker");
    assert.equal(entry?.agent, "night/TICKET-001", project.model.bodies.at(-1).slice(-1500));
  });
}
