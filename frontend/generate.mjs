// Runs generate.py, with the Python that is building the package if there is one.
import { execFileSync } from "node:child_process";

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
execFileSync(python, ["generate.py"], { stdio: "inherit" });
