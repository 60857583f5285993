// Writes src/web/bundled from src/web/page. It is committed, so that installing needs no Node.
// With --check it writes nothing, and fails if that folder is out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

import { buildSync } from "esbuild";

const FOLDER = "src/web/bundled";
const LIBRARIES = ["preact", "htm", "prismjs"];

function licenceOf(library) {
  const read = (name) => readFileSync(`node_modules/${library}/${name}`, "utf8");
  return `${library} ${JSON.parse(read("package.json")).version}\n\n${read("LICENSE").trim()}\n`;
}

const { outputFiles } = buildSync({
  entryPoints: { app: "src/web/page/main.js", style: "src/web/page/style.css" },
  outdir: FOLDER,
  bundle: true,
  minify: true,
  legalComments: "none",
  banner: { js: `// Made by scripts/bundle-page.mjs. It holds ${LIBRARIES.join(", ")}: see licenses.txt.` },
  write: false,
});
const files = [...outputFiles.map(({ path, text }) => [basename(path), text]), ["licenses.txt", LIBRARIES.map(licenceOf).join("\n\n")]];

for (const [name, text] of files) {
  const path = `${FOLDER}/${name}`;
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`${path} is out of date. Run \`npm run build\`.`);
    process.exitCode = 1;
  }
}
