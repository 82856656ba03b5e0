import { join } from "node:path";
import { test } from "node:test";
import { checkInstall, project } from "../project.mjs";
import { ROOT, run, scratch, TOOL_ENV } from "../support.mjs";

test("npm installs it from a git URL", () => {
  const url = run(join(ROOT, "scripts/snapshot.sh"), [scratch()]);
  checkInstall(project(`git+${url}`, { ...TOOL_ENV, PRESENCE_PROFILE: "dev" }));
});
