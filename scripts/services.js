// `npm run services -- start` runs a real S3 server (Ceph RGW) and a Spark master with two workers, all on loopback,
// for the tests and benchmarks. `stop` ends them. It needs Debian, Java and `npm run peers`.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PEERS } from "./peers.js";

const STATE = join(PEERS.folder, "services.json");
const CEPH = join(PEERS.folder, "ceph");
const KEYS = { AWS_ACCESS_KEY_ID: "loopback-key", AWS_SECRET_ACCESS_KEY: "loopback-secret" };

/** A process id may have gone to another program since, so its start time has to match too. */
function startOf(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch {
    return undefined;
  }
}

const saved = () => (existsSync(STATE) ? JSON.parse(readFileSync(STATE, "utf8")) : undefined);
const isAlive = ([pid, started]) => started !== undefined && startOf(pid) === started;

/** The variables that lead to the services, Spark's master and the folder of their logs, if they all run. */
export function runningServices() {
  const state = saved();
  return state?.master && state.processes.every(isAlive) ? state : undefined;
}

async function freePorts(count) {
  const probes = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(probes.map((probe) => once(probe, "listening")));
  const ports = probes.map((probe) => probe.address().port);
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return ports;
}

async function until(what, test) {
  for (const due = Date.now() + 120_000; !(await test()); await sleep(200))
    if (Date.now() > due) throw new Error(`${what} did not start; the logs are in ${saved().folder}`);
}

const listening = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(socket.destroy())).on("error", () =>
      resolve(false),
    );
  });

/** Installing the packages would bring system services with them, so they are only unpacked. */
function unpackCeph() {
  if (existsSync(CEPH)) return;
  const cwd = mkdtempSync(`${CEPH}-`);
  const apt = (...args) =>
    execFileSync("apt-get", args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", 2] });
  const plan = apt(
    "install",
    "--simulate",
    "--no-install-recommends",
    "--reinstall",
    "ceph-mon",
    "ceph-osd",
    "radosgw",
  );
  apt("download", "-qq", ...plan.match(/(?<=^Inst )\S+/gm));
  for (const name of readdirSync(cwd)) execFileSync("dpkg-deb", ["--extract", name, "root"], { cwd });
  renameSync(join(cwd, "root"), CEPH);
  rmSync(cwd, { recursive: true });
}

async function startS3(folder, launch, [port, monitorPort]) {
  unpackCeph();
  const triple = readdirSync(join(CEPH, "usr/lib")).find((name) => name.endsWith("-linux-gnu"));
  const lib = join(CEPH, "usr/lib", triple);
  const monitor = `v2:127.0.0.1:${monitorPort}`;
  const cluster = randomUUID();
  const disk = randomUUID();
  const settings = {
    fsid: cluster,
    mon_host: monitor,
    ...Object.fromEntries(["public", "cluster"].map((side) => [`${side}_addr`, "127.0.0.1"])),
    ...Object.fromEntries(["cluster", "service", "client"].map((side) => [`auth_${side}_required`, "none"])),
    ...Object.fromEntries(["run_dir", "crash_dir", "rgw_data"].map((name) => [name, folder])),
    ms_mon_client_mode: "crc",
    admin_socket: '""',
    log_file: join(folder, "$name.log"),
    mon_cluster_log_to_file: false,
    mon_data: join(folder, "monitor"),
    mon_data_avail_crit: 1,
    paxos_propose_interval: 0.05,
    plugin_dir: join(lib, "ceph"),
    erasure_code_dir: join(lib, "ceph/erasure-code"),
    osd_class_dir: join(lib, "rados-classes"),
    osd_data: join(folder, "disk"),
    osd_objectstore: "memstore",
    memstore_device_bytes: 6 * 2 ** 30,
    osd_crush_chooseleaf_type: 0,
    osd_pool_default_size: 1,
    osd_pool_default_pg_num: 4,
    osd_pool_default_pg_autoscale_mode: "off",
    rgw_frontends: `beast endpoint=127.0.0.1:${port} tcp_nodelay=1`,
    rgw_thread_pool_size: 16,
  };
  const env = {
    ...process.env,
    CEPH_CONF: join(folder, "ceph.conf"),
    LD_LIBRARY_PATH: [lib, join(lib, "ceph"), join(CEPH, "usr/lib"), join(CEPH, "lib", triple)].join(":"),
    PYTHONPATH: join(CEPH, "usr/lib/python3/dist-packages"),
    PATH: [join(CEPH, "usr/bin"), "/usr/bin", process.env.PATH].join(":"),
  };
  const run = (program, ...args) =>
    execFileSync(program, args, { env, timeout: 120_000, stdio: ["ignore", "ignore", 2] });
  writeFileSync(
    env.CEPH_CONF,
    `[global]\n${Object.entries(settings)
      .map((pair) => `${pair.join(" = ")}\n`)
      .join("")}`,
  );
  for (const path of [settings.mon_data, settings.osd_data]) mkdirSync(path);

  const map = join(folder, "monitor.map");
  run("monmaptool", "--create", "--fsid", cluster, "--addv", "only", `[${monitor}]`, map);
  run("ceph-mon", "--id", "only", "--mkfs", "--monmap", map);
  launch("monitor", ["ceph-mon", "--foreground", "--id", "only"], env);
  await until("Ceph's monitor", () => listening(monitorPort));
  run("python3", join(CEPH, "usr/bin/ceph"), "osd", "new", disk);
  run("ceph-osd", "--id", "0", "--mkfs", "--osd-uuid", disk);
  launch("disk", ["ceph-osd", "--foreground", "--id", "0"], env);
  run(
    "radosgw-admin",
    "user",
    "create",
    "--uid=tests",
    "--display-name=tests",
    `--access-key=${KEYS.AWS_ACCESS_KEY_ID}`,
    `--secret-key=${KEYS.AWS_SECRET_ACCESS_KEY}`,
  );
  launch("gateway", ["radosgw", "--foreground"], env);
  await until("the S3 server", () => listening(port));
}

async function startSpark(folder, launch, [port, ...pagePorts], home) {
  const env = {
    ...process.env,
    SPARK_HOME: home,
    SPARK_LOCAL_IP: "127.0.0.1",
    SPARK_DAEMON_MEMORY: "512m",
    SPARK_DAEMON_JAVA_OPTS: "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
  };
  const daemon = (kind, page) => [
    join(home, "bin/spark-class"),
    `org.apache.spark.deploy.${kind}`,
    "--host",
    "127.0.0.1",
    "--webui-port",
    page,
  ];
  launch("master", [...daemon("master.Master", pagePorts[0]), "--port", port], env);
  await until("Spark's master", () => listening(port));
  for (const n of [1, 2]) {
    const resources = ["--cores", 1, "--memory", "1g", "--work-dir", join(folder, `worker-${n}`)];
    launch(
      `worker-${n}`,
      [...daemon("worker.Worker", pagePorts[n]), ...resources, `spark://127.0.0.1:${port}`],
      env,
    );
  }
  await until(
    "Spark's workers",
    () => readFileSync(join(folder, "master.out"), "utf8").match(/Registering worker/g)?.length === 2,
  );
}

function stop() {
  const state = saved();
  if (!state) return;
  for (const [pid] of state.processes.filter(isAlive)) process.kill(-pid, "SIGKILL");
  for (const path of [state.folder, STATE]) rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}

async function start() {
  stop();
  const state = { folder: mkdtempSync(join(tmpdir(), "warcsmith-services-")), processes: [] };
  const launch = (name, [program, ...args], env) => {
    const log = openSync(join(state.folder, `${name}.out`), "w");
    const child = spawn(program, args.map(String), {
      env,
      cwd: state.folder,
      detached: true,
      stdio: ["ignore", log, log],
    });
    child.unref();
    state.processes.push([child.pid, startOf(child.pid)]);
    writeFileSync(STATE, JSON.stringify(state));
  };
  const ports = await freePorts(6);
  const home = execFileSync(join(PEERS.python, "find_spark_home.py"), { encoding: "utf8" }).trim();
  await startSpark(state.folder, launch, ports.slice(2), home);
  await startS3(state.folder, launch, ports);
  state.master = `spark://127.0.0.1:${ports[2]}`;
  state.env = {
    ...KEYS,
    AWS_ENDPOINT_URL: `http://127.0.0.1:${ports[0]}`,
    AWS_REGION: "us-east-1",
    SPARK_HOME: home,
    SPARK_LOCAL_IP: "127.0.0.1",
  };
  writeFileSync(STATE, JSON.stringify(state));
  for (const [name, value] of Object.entries({ ...state.env, SPARK_MASTER: state.master }))
    console.log(`export ${name}=${value}`);
}

if (process.argv[1] === import.meta.filename) {
  if (!["start", "stop"].includes(process.argv[2])) throw new Error("say start or stop");
  await { start, stop }[process.argv[2]]();
}
