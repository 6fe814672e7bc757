// Writes samples/harbour.warc.gz, which `npm start` serves: the made-up sites of a made-up town, on two days.
// The output is the same on every run.
import { hash } from "node:crypto";
import { join } from "node:path";
import { createWarc, Digest } from "warcsmith";

const TOWN = "https://saltmere.example";
const TIDES = "https://tides.example";
const NEWS = "https://saltmere-courier.example";
const FERRY = "https://gullferry.example";
const MUSEUM = "https://lighthouse-museum.example";

const VISITS = [
  { start: "2024-03-20T09:00:00Z", isAutumn: false },
  { start: "2024-09-18T09:00:00Z", isAutumn: true },
];

const link = (url, text) => `<a href="${url}">${text}</a>`;
const tableRow = (cells) => `<tr><td>${cells.join("<td>")}`;
const table = (...rows) => `<table>${rows.map(tableRow).join("\n")}</table>`;
const prose = (...paragraphs) => paragraphs.map((text) => `<p>${text}</p>`).join("\n");

const stylesheet = (
  colour,
) => `body { margin: 0; background: #fdfcf8; color: #222; font: 18px/1.6 Georgia, serif; }
header { background: ${colour} url(/waves.svg) bottom repeat-x; padding: 1.5em 0 3em; }
header > *, main, footer { display: block; max-width: 40rem; margin: 0 auto; padding: 0 1rem; }
header a { color: #fff; } header > a { font-size: 1.8em; text-decoration: none; } nav a { margin-right: 1em; }
a, h1 { color: ${colour}; } h1 { margin: 1em 0 0.3em; line-height: 1.2; } img { max-width: 100%; }
td { padding: 0.3em 2em 0.3em 0; border-bottom: 1px solid #ddd; } footer { margin-block: 3em; font-size: 0.8em; color: #666; }
`;
const svg = (width, height, shapes) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">${shapes}</svg>\n`;
const WAVES = svg(80, 20, '<path d="M0 10q20-12 40 0t40 0v10H0z" fill="#fdfcf8"/>');
const harbourView = (skyColour) =>
  svg(
    640,
    200,
    `<path d="M0 0h640v200H0z" fill="${skyColour}"/><circle cx="120" cy="70" r="30" fill="#fff6d8"/><path d="M0 140h640v60H0z" fill="#2d6f8e"/>` +
      '<path d="M400 150q70-50 240-30v80H380z" fill="#5d6b4a"/><path d="M500 125l8-80h24l8 80z" fill="#fff"/>' +
      '<path d="M505 75h30l2 20h-34zM504 45l16-20 16 20z" fill="#b5382c"/><path d="M200 150h90l-15 16h-62zM243 90l36 55h-36z" fill="#f4efe2"/>',
  );
const PICTURE = '<img src="/view.svg" alt="A sailing boat below the lighthouse">';

/** Returns the sites as they are in spring or in autumn. */
const sites = (isAutumn) => [
  {
    origin: TOWN,
    name: "Saltmere Harbour",
    colour: "#14566b",
    pages: [
      {
        path: "/",
        title: "Welcome to Saltmere",
        body:
          PICTURE +
          prose(
            `Saltmere is a working harbour of ${isAutumn ? 38 : 41} fishing boats, one ferry and a lighthouse.`,
            isAutumn
              ? `The north pier is closed after the storm of 14 September. Read ${link(`${NEWS}/storm`, "the Courier's report")}.`
              : `The north pier opens to visitors on 1 April. Read ${link(`${NEWS}/pier`, "the Courier's report")}.`,
            `Look at the ${link(`${TIDES}/`, "tide tables")} before you walk to the island, or take the ${link(`${FERRY}/`, "ferry")}.`,
          ),
      },
      {
        path: "/moorings",
        title: "Moorings and fees",
        body:
          prose(
            "Visiting boats moor at the inner quay, which dries out at low water. Call the harbour office before you enter.",
          ) +
          table(
            ["Up to 8 metres", isAutumn ? "16 a night" : "14 a night"],
            ["Up to 12 metres", isAutumn ? "24 a night" : "21 a night"],
            ["Fresh water", "free"],
          ),
      },
      {
        path: "/visit",
        title: "Visiting the harbour",
        body: prose(
          `Start at the fish market, follow the sea wall to the ${link(`${MUSEUM}/`, "lighthouse museum")}, and end with a crêpe at the Café du Môle.`,
          `Boats for the seal colony leave from the ${link("https://sealwatch.example/", "Seal Watch")} hut at high water.`,
        ),
      },
    ],
  },
  {
    origin: TIDES,
    name: "Tide Tables",
    colour: "#1f4e9c",
    pages: [
      {
        path: "/",
        title: "Tides at Saltmere",
        body:
          table(
            ["High water", isAutumn ? "06:15" : "11:42", "4.8 m"],
            ["Low water", isAutumn ? "12:31" : "17:58", "0.6 m"],
          ) +
          prose(
            `Times are for the ${link(`${TOWN}/`, "harbour")} mouth. Wind and pressure come from ${link("https://weather.example/", "the weather service")}.`,
          ),
      },
      {
        path: "/causeway",
        title: "When the causeway is safe",
        body: prose(
          "The causeway to Gull Island floods three hours before high water, and faster than anyone can walk. If the second marker post is wet, turn back.",
          `The ${link(`${FERRY}/`, "ferry")} runs at any state of the tide. The ${link("https://lifeboat.example/", "lifeboat")} was called out eleven times last year.`,
        ),
      },
    ],
  },
  {
    origin: NEWS,
    name: "The Saltmere Courier",
    colour: "#8a2f24",
    pages: [
      {
        path: "/",
        title: "News from the harbour",
        body: prose(
          ...(isAutumn ? [link("/storm", "Storm breaches the north pier")] : []),
          link("/pier", "North pier to open after two years of repairs"),
          link("/herring", "The herring are back"),
        ),
      },
      {
        path: "/pier",
        title: "North pier to open after two years of repairs",
        body: prose(
          `Masons have set the last of nine hundred granite blocks. The ${link(`${TOWN}/`, "harbour office")} says that the pier will stand for ${isAutumn ? "many years" : "another century"}.`,
          `The ${link(`${FERRY}/timetable`, "ferry")} returns to its old berth, below the lighthouse, in April.`,
        ),
      },
      {
        path: "/herring",
        title: "The herring are back",
        body:
          '<img src="/photos/herring.jpg" alt="Crates of herring">' +
          prose(
            `Boats landed more herring last week than in all of last spring. Skippers put it down to cold water and ${link(`${TIDES}/`, "strong spring tides")}.`,
          ),
      },
      ...(isAutumn
        ? [
            {
              path: "/storm",
              title: "Storm breaches the north pier",
              body: prose(
                "A storm at high water tore a gap of twenty metres in the north pier on Saturday night. Three boats sank at their moorings, and nobody was hurt.",
                `The ${link("https://lifeboat.example/", "lifeboat")} took two keepers off the lighthouse. The ${link(`${MUSEUM}/`, "museum")} is shut, and the ${link(`${FERRY}/timetable`, "ferry")} leaves from the inner quay.`,
              ),
            },
          ]
        : []),
    ],
  },
  {
    origin: FERRY,
    name: "Gull Island Ferry",
    colour: "#1d6b46",
    pages: [
      {
        path: "/",
        title: "The ferry to Gull Island",
        body:
          PICTURE +
          prose(
            `Twenty minutes from ${link(`${TOWN}/`, "Saltmere harbour")}, with seals on the way if you are lucky. Bicycles and dogs travel free.`,
          ),
      },
      {
        path: "/timetable",
        title: "Ferry timetable",
        body:
          table(
            ["Weekdays", isAutumn ? "08:00, 16:00" : "08:00, 12:00, 16:00"],
            ["Weekends", "10:00, 14:00"],
          ) +
          prose(
            `The ferry leaves from the ${isAutumn ? "inner quay" : "north pier"}. In a storm, see ${link("https://weather.example/", "the forecast")}.`,
          ),
      },
    ],
  },
  {
    origin: MUSEUM,
    name: "Lighthouse Museum",
    colour: "#6b4a12",
    pages: [
      {
        path: "/",
        title: "Climb the Saltmere lighthouse",
        body:
          PICTURE +
          prose(
            isAutumn
              ? "The museum is shut until the pier has been mended."
              : "The museum is open every day from ten until dusk.",
            `One hundred and twelve steps lead to the lens, and to the best view of the ${link(`${TOWN}/visit`, "harbour")}.`,
          ),
      },
      {
        path: "/fr",
        title: "Le phare de Saltmere",
        body: prose(
          "Cent douze marches mènent à la lanterne. Par marée haute, on aperçoit les phoques près de la jetée.",
        ),
      },
      {
        path: "/ja",
        title: "ソルトミア灯台へようこそ",
        body: prose("灯台の上から港と島を見渡すことができます。満潮の時にはアザラシに会えるかもしれません。"),
      },
    ],
  },
];

function menuLabel(path) {
  if (path === "/") return "Home";
  return path[1].toUpperCase() + path.slice(2);
}

function pageHtml(site, { title, body }) {
  const menu = site.pages.map(({ path }) => link(path, menuLabel(path))).join("\n");
  return `<!doctype html>
<meta name="viewport" content="width=device-width">
<title>${title}</title>
<link rel="stylesheet" href="/style.css">
<header>${link("/", site.name)}<nav>${menu}</nav></header>
<main><h1>${title}</h1>
${body}</main>
<footer>All of this is made up.</footer>
`;
}

/** Yields the responses of one visit. Their status is 200 unless they state another. */
function* responsesOf(isAutumn) {
  const skyColour = isAutumn ? "#c9c4bb" : "#bfe0ee";
  for (const site of sites(isAutumn)) {
    const { origin, colour, pages } = site;
    for (const page of pages)
      yield { url: origin + page.path, type: "text/html", body: pageHtml(site, page) };
    yield { url: `${origin}/style.css`, type: "text/css", body: stylesheet(colour) };
    yield { url: `${origin}/waves.svg`, type: "image/svg+xml", body: WAVES };
    if (pages[0].body.includes(PICTURE))
      yield { url: `${origin}/view.svg`, type: "image/svg+xml", body: harbourView(skyColour) };
  }
  yield { url: `${TOWN}/robots.txt`, type: "text/plain", body: "User-agent: *\nAllow: /\n" };
  yield {
    url: `${TOWN}/tides`,
    status: 301,
    type: "text/plain",
    body: "",
    extraHeaders: { Location: `${TIDES}/` },
  };
  yield { url: `${FERRY}/fares`, status: 404, type: "text/plain", body: "Not found\n" };
}

let recordCount = 0;

/** Record ids are counted, not random, so that the output is reproducible. */
function nextRecordId() {
  recordCount++;
  return `urn:uuid:5a3b1e01-0000-4000-8000-${String(recordCount).padStart(12, "0")}`;
}

/** The records written so far, by their URL and body together. */
const earlierRecords = new Map();

/** Returns a response record, or a revisit if the URL was captured before with the same body. */
function recordFor({ url, status = 200, type, body, extraHeaders }, date) {
  const headers = {
    "Content-Type": `${type}; charset=utf-8`,
    "Content-Length": Buffer.byteLength(body),
    ...extraHeaders,
  };
  const record = { id: nextRecordId(), url, date, http: { status, headers } };
  const original = earlierRecords.get(url + body);
  earlierRecords.set(url + body, record);
  if (!original || status !== 200) return { ...record, type: "response", body };
  return {
    ...record,
    type: "revisit",
    payloadDigest: Digest.of("sha1", hash("sha1", body, "buffer")),
    refersTo: original.id,
    refersToDate: original.date,
  };
}

const writer = createWarc(join(import.meta.dirname, "../samples/harbour.warc.gz"), { overwrite: true });
await writer.write({
  type: "warcinfo",
  id: nextRecordId(),
  date: VISITS[0].start,
  fields: { software: "warcsmith", description: "Made-up sites" },
});
for (const { start, isAutumn } of VISITS) {
  // The captures of a visit are one second apart.
  let time = Date.parse(start);
  for (const response of responsesOf(isAutumn)) {
    await writer.write(recordFor(response, new Date(time)));
    time += 1000;
  }
}
await writer.close();
