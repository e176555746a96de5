// Runs the unit tests in tests/. Node reads no TypeScript, so they are bundled first.
import { spawnSync } from "node:child_process";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["tests/*.test.ts"],
  inject: ["tests/node20.ts"],
  outdir: "build",
  bundle: true,
  metafile: true,
  platform: "node",
  format: "esm",
});
const files = Object.keys(metafile.outputs);
const { status } = spawnSync(process.execPath, ["--test", ...files], { stdio: "inherit" });
process.exit(status ?? 1);
