// The real coding agents, each told of the scripted model and of nothing else.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Each writes its settings under `home`, and gives its variables. The one under `key` logs it in. */
export const AGENTS = {
  claude: (_, url) => ({
    key: "ANTHROPIC_API_KEY",
    variables: { ANTHROPIC_BASE_URL: url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", CLAUDE_CODE_MAX_RETRIES: "0" },
  }),
  codex(home, url) {
    const provider = `name = "mock"\nbase_url = "${url}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"\nrequest_max_retries = 0\nstream_max_retries = 0`;
    const sandbox = "[sandbox_workspace_write]\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true";
    write(join(home, ".codex/config.toml"), `model = "m"\nmodel_provider = "mock"\n[model_providers.mock]\n${provider}\n${sandbox}\n`);
    return { key: "MOCK_KEY", variables: {} };
  },
  gemini(home, url) {
    const settings = { security: { auth: { selectedType: "gemini-api-key" } }, privacy: { usageStatisticsEnabled: false }, general: { maxAttempts: 1 } };
    write(join(home, ".gemini/settings.json"), JSON.stringify(settings));
    return { key: "GEMINI_API_KEY", variables: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_MODEL: "m" } };
  },
  opencode(home, url) {
    const mock = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1`, apiKey: "{env:MOCK_KEY}" }, models: { m: { cost: { input: 1, output: 10 } } } };
    write(join(home, ".config/opencode/opencode.json"), JSON.stringify({ model: "mock/m", provider: { mock } }));
    return { key: "MOCK_KEY", variables: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_DEFAULT_PLUGINS: "1" } };
  },
};

/** The whole environment of an agent that is logged in. */
export function environment(name, home, url) {
  const { key, variables } = AGENTS[name](home, url);
  const proxy = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" };
  return { key, env: { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1", [key]: "sk-mock-0123456789", ...proxy, ...variables } };
}
