// A PostgreSQL of its own for tests and the benchmark: `node scripts/postgres.mjs COMMAND…` sets POSTGRES_URL for it.
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const DEBIAN = "/usr/lib/postgresql";

/** Gives `{ url, stop }`: POSTGRES_URL if it is set, else a new server. Undefined if PostgreSQL is not installed. */
export function startPostgres() {
  if (process.env.POSTGRES_URL) return { url: process.env.POSTGRES_URL, stop: () => {} };
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
  const bin = [...process.env.PATH.split(delimiter), ...debian].find((each) => existsSync(join(each, "initdb")));
  if (!bin) return undefined;

  const folder = mkdtempSync(join(tmpdir(), "postgres-"));
  chmodSync(folder, 0o777);
  // PostgreSQL refuses to run as root.
  const asUser = process.getuid() === 0 ? ["runuser", "-u", "postgres", "--"] : [];
  const run = (program, ...args) => {
    const [first, ...rest] = [...asUser, join(bin, program), "-D", join(folder, "data"), ...args];
    execFileSync(first, rest, { cwd: folder, stdio: ["ignore", "ignore", "inherit"] });
  };
  run("initdb", "--auth=trust", "--encoding=UTF8", "--username=postgres", "--no-sync");
  run("pg_ctl", "-l", join(folder, "log"), "-o", `-k ${folder} -c listen_addresses=`, "--wait", "start");
  const stop = () => {
    run("pg_ctl", "-m", "immediate", "stop");
    rmSync(folder, { recursive: true });
  };
  return { url: `postgresql://postgres@/postgres?host=${folder}`, stop };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const postgres = startPostgres();
  if (!postgres) throw new Error("Install PostgreSQL, or set POSTGRES_URL.");
  const [program, ...args] = process.argv.slice(2);
  const { status } = spawnSync(program, args, {
    stdio: "inherit",
    env: { ...process.env, POSTGRES_URL: postgres.url },
  });
  postgres.stop();
  process.exitCode = status ?? 1;
}
