import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "src/web/bundled/"] },
  js.configs.recommended,
  { files: ["tests/**", "benches/**", "scripts/**"], languageOptions: { globals: globals.node } },
  // Tests and benchmarks also send functions into the page.
  { files: ["src/**", "tests/web/**", "benches/**"], languageOptions: { globals: globals.browser } },
];
