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

const STATE_FILE = join(PEERS.folder, "services.json");
const CEPH_ROOT = join(PEERS.folder, "ceph");
const CEPH_PACKAGES = ["ceph-mon", "ceph-osd", "radosgw"];
const S3_KEYS = { AWS_ACCESS_KEY_ID: "loopback-key", AWS_SECRET_ACCESS_KEY: "loopback-secret" };
const START_TIMEOUT_MS = 120_000;
const POLL_MS = 200;

// The positions of fields in /proc/PID/stat, counted from the one after the program's name.
const STAT_STATE = 0;
const STAT_START_TIME = 19;

/** Returns when a process started, or `undefined` if it has ended. */
function startTimeOf(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    const isZombie = fields[STAT_STATE] === "Z";
    return isZombie ? undefined : fields[STAT_START_TIME];
  } catch {
    return undefined;
  }
}

/** Another program may have been given the same process id since, so the start time has to match too. */
function isRunning([pid, startTime]) {
  return startTime !== undefined && startTimeOf(pid) === startTime;
}

function readState() {
  return existsSync(STATE_FILE) ? JSON.parse(readFileSync(STATE_FILE, "utf8")) : undefined;
}

/**
 * Returns the details of the services if they are all running: `env` has the environment variables that point at
 * them, `master` is the URL of Spark's master, and `folder` holds their logs.
 */
export function runningServices() {
  const state = readState();
  return state?.master && state.processes.every(isRunning) ? state : undefined;
}

async function freePorts(count) {
  const probes = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(probes.map((probe) => once(probe, "listening")));
  const ports = probes.map((probe) => probe.address().port);
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return ports;
}

async function waitForStart(serviceName, hasStarted) {
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await hasStarted())) {
    if (Date.now() > deadline)
      throw new Error(`${serviceName} did not start; the logs are in ${readState().folder}`);
    await sleep(POLL_MS);
  }
}

async function isListening(port) {
  const socket = connect(port, "127.0.0.1");
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** Downloads and unpacks Ceph's packages. Installing them would also set up system services. */
function unpackCeph() {
  if (existsSync(CEPH_ROOT)) return;
  const cwd = mkdtempSync(`${CEPH_ROOT}-`);
  const apt = (...args) =>
    execFileSync("apt-get", args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
  // A simulated installation lists the packages together with the dependencies that this machine lacks.
  const plan = apt("install", "--simulate", "--no-install-recommends", "--reinstall", ...CEPH_PACKAGES);
  apt("download", "-qq", ...plan.match(/(?<=^Inst )\S+/gm));
  for (const name of readdirSync(cwd)) execFileSync("dpkg-deb", ["--extract", name, "root"], { cwd });
  renameSync(join(cwd, "root"), CEPH_ROOT);
  rmSync(cwd, { recursive: true });
}

/** The settings of a cluster with one monitor, one disk that is kept in memory, and no internal authentication. */
function cephSettings(folder, libraries, ports) {
  return {
    fsid: randomUUID(),
    mon_host: `v2:127.0.0.1:${ports.monitor}`,
    public_addr: "127.0.0.1",
    cluster_addr: "127.0.0.1",
    auth_cluster_required: "none",
    auth_service_required: "none",
    auth_client_required: "none",
    run_dir: folder,
    crash_dir: folder,
    rgw_data: folder,
    ms_mon_client_mode: "crc",
    admin_socket: '""',
    log_file: join(folder, "$name.log"),
    mon_cluster_log_to_file: false,
    mon_data: join(folder, "monitor"),
    mon_data_avail_crit: 1,
    paxos_propose_interval: 0.05,
    plugin_dir: join(libraries, "ceph"),
    erasure_code_dir: join(libraries, "ceph/erasure-code"),
    osd_class_dir: join(libraries, "rados-classes"),
    osd_data: join(folder, "disk"),
    osd_objectstore: "memstore",
    memstore_device_bytes: 6 * 2 ** 30,
    osd_crush_chooseleaf_type: 0,
    osd_pool_default_size: 1,
    osd_pool_default_pg_num: 4,
    osd_pool_default_pg_autoscale_mode: "off",
    rgw_frontends: `beast endpoint=127.0.0.1:${ports.gateway} tcp_nodelay=1`,
    rgw_thread_pool_size: 16,
  };
}

async function startS3(folder, launch, ports) {
  unpackCeph();
  const architecture = readdirSync(join(CEPH_ROOT, "usr/lib")).find((name) => name.endsWith("-linux-gnu"));
  const libraries = join(CEPH_ROOT, "usr/lib", architecture);
  const libraryPath = [
    libraries,
    join(libraries, "ceph"),
    join(CEPH_ROOT, "usr/lib"),
    join(CEPH_ROOT, "lib", architecture),
  ];
  const env = {
    ...process.env,
    CEPH_CONF: join(folder, "ceph.conf"),
    LD_LIBRARY_PATH: libraryPath.join(":"),
    PYTHONPATH: join(CEPH_ROOT, "usr/lib/python3/dist-packages"),
    PATH: [join(CEPH_ROOT, "usr/bin"), "/usr/bin", process.env.PATH].join(":"),
  };
  const run = (program, ...args) =>
    execFileSync(program, args, { env, timeout: START_TIMEOUT_MS, stdio: ["ignore", "ignore", "inherit"] });

  const settings = cephSettings(folder, libraries, ports);
  const settingLines = Object.entries(settings).map(([name, value]) => `${name} = ${value}\n`);
  writeFileSync(env.CEPH_CONF, `[global]\n${settingLines.join("")}`);
  mkdirSync(settings.mon_data);
  mkdirSync(settings.osd_data);

  const monitorMap = join(folder, "monitor.map");
  run(
    "monmaptool",
    "--create",
    "--fsid",
    settings.fsid,
    "--addv",
    "only",
    `[${settings.mon_host}]`,
    monitorMap,
  );
  run("ceph-mon", "--id", "only", "--mkfs", "--monmap", monitorMap);
  launch("monitor", ["ceph-mon", "--foreground", "--id", "only"], env);
  await waitForStart("Ceph's monitor", () => isListening(ports.monitor));

  const diskId = randomUUID();
  run("python3", join(CEPH_ROOT, "usr/bin/ceph"), "osd", "new", diskId);
  run("ceph-osd", "--id", "0", "--mkfs", "--osd-uuid", diskId);
  launch("disk", ["ceph-osd", "--foreground", "--id", "0"], env);

  const keyFlags = [
    `--access-key=${S3_KEYS.AWS_ACCESS_KEY_ID}`,
    `--secret-key=${S3_KEYS.AWS_SECRET_ACCESS_KEY}`,
  ];
  run("radosgw-admin", "user", "create", "--uid=tests", "--display-name=tests", ...keyFlags);
  launch("gateway", ["radosgw", "--foreground"], env);
  await waitForStart("the S3 server", () => isListening(ports.gateway));
}

/** Starts a master, and a worker for each of `ports.workerUis`. */
async function startSpark(folder, launch, ports, sparkHome) {
  const env = {
    ...process.env,
    SPARK_HOME: sparkHome,
    SPARK_LOCAL_IP: "127.0.0.1",
    SPARK_DAEMON_MEMORY: "512m",
    SPARK_DAEMON_JAVA_OPTS: "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
  };
  const daemonCommand = (className, uiPort) => [
    join(sparkHome, "bin/spark-class"),
    `org.apache.spark.deploy.${className}`,
    "--host",
    "127.0.0.1",
    "--webui-port",
    uiPort,
  ];
  launch("master", [...daemonCommand("master.Master", ports.masterUi), "--port", ports.master], env);
  await waitForStart("Spark's master", () => isListening(ports.master));

  for (const [index, uiPort] of ports.workerUis.entries()) {
    const name = `worker-${index + 1}`;
    const resources = ["--cores", 1, "--memory", "1g", "--work-dir", join(folder, name)];
    launch(
      name,
      [...daemonCommand("worker.Worker", uiPort), ...resources, `spark://127.0.0.1:${ports.master}`],
      env,
    );
  }
  await waitForStart("Spark's workers", () => {
    const masterLog = readFileSync(join(folder, "master.out"), "utf8");
    return masterLog.match(/Registering worker/g)?.length === ports.workerUis.length;
  });
}

function stop() {
  const state = readState();
  if (!state) return;
  // A negative id stands for the whole process group.
  for (const [pid] of state.processes.filter(isRunning)) process.kill(-pid, "SIGKILL");
  for (const path of [state.folder, STATE_FILE])
    rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}

async function start() {
  stop();
  const state = { folder: mkdtempSync(join(tmpdir(), "warcsmith-services-")), processes: [] };

  /** Starts a daemon, and saves its id at once, so that `stop` can end it even if a later step fails. */
  function launch(name, [program, ...args], env) {
    const log = openSync(join(state.folder, `${name}.out`), "w");
    const child = spawn(program, args.map(String), {
      env,
      cwd: state.folder,
      detached: true,
      stdio: ["ignore", log, log],
    });
    child.unref();
    state.processes.push([child.pid, startTimeOf(child.pid)]);
    writeFileSync(STATE_FILE, JSON.stringify(state));
  }

  const [gateway, monitor, master, masterUi, ...workerUis] = await freePorts(6);
  const sparkHome = execFileSync(join(PEERS.python, "find_spark_home.py"), { encoding: "utf8" }).trim();
  await startSpark(state.folder, launch, { master, masterUi, workerUis }, sparkHome);
  await startS3(state.folder, launch, { gateway, monitor });
  state.master = `spark://127.0.0.1:${master}`;
  state.env = {
    ...S3_KEYS,
    AWS_ENDPOINT_URL: `http://127.0.0.1:${gateway}`,
    AWS_REGION: "us-east-1",
    SPARK_HOME: sparkHome,
    SPARK_LOCAL_IP: "127.0.0.1",
  };
  writeFileSync(STATE_FILE, JSON.stringify(state));
  for (const [name, value] of Object.entries({ ...state.env, SPARK_MASTER: state.master }))
    console.log(`export ${name}=${value}`);
}

if (process.argv[1] === import.meta.filename) {
  const command = process.argv[2];
  if (command === "start") await start();
  else if (command === "stop") stop();
  else throw new Error("the argument must be start or stop");
}
