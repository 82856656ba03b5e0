"use strict";
// Prints the package's TypeScript declarations without their comments.

const { readFileSync } = require("node:fs");
const { join } = require("node:path");

const PUBLIC = ["index", "documents"];
const COMPAT = ["common", "table-types", "v1.18", "v1.23"].map((name) => `compat/${name}`);

for (const name of [...PUBLIC, ...COMPAT]) {
  const source = readFileSync(join(__dirname, "..", "lib", `${name}.d.ts`), "utf8");
  const code = source.replace(/\/\*\*.*?\*\//gs, "").replace(/^\s*\/\/ .*$/gm, "");
  console.log(`# ${name}.d.ts`);
  for (const line of code.split("\n")) if (line.trim()) console.log(line);
}
