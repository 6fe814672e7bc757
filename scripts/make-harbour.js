// Writes samples/harbour.warc.gz, which `npm start` serves: the made-up sites of a made-up town, on two days.
import { hash } from "node:crypto";
import { join } from "node:path";
import { createWarc, Digest } from "warcsmith";

const [TOWN, TIDES, NEWS, FERRY, MUSEUM] = [
  "saltmere",
  "tides",
  "saltmere-courier",
  "gullferry",
  "lighthouse-museum",
].map((name) => `https://${name}.example`);
const a = (url, text) => `<a href="${url}">${text}</a>`;
const rows = (...lines) =>
  `<table>${lines.map((cells) => `<tr><td>${cells.join("<td>")}`).join("\n")}</table>`;
const prose = (...paragraphs) => paragraphs.map((text) => `<p>${text}</p>`).join("\n");

const style = (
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
const view = (sky) =>
  svg(
    640,
    200,
    `<path d="M0 0h640v200H0z" fill="${sky}"/><circle cx="120" cy="70" r="30" fill="#fff6d8"/><path d="M0 140h640v60H0z" fill="#2d6f8e"/>` +
      '<path d="M400 150q70-50 240-30v80H380z" fill="#5d6b4a"/><path d="M500 125l8-80h24l8 80z" fill="#fff"/>' +
      '<path d="M505 75h30l2 20h-34zM504 45l16-20 16 20z" fill="#b5382c"/><path d="M200 150h90l-15 16h-62zM243 90l36 55h-36z" fill="#f4efe2"/>',
  );
const PICTURE = '<img src="/view.svg" alt="A sailing boat below the lighthouse">';

/** Each site's name, colour and pages, in spring or in autumn. A page is its path, its title and its body. */
const sites = (autumn) => [
  [
    TOWN,
    "Saltmere Harbour",
    "#14566b",
    [
      [
        "/",
        "Welcome to Saltmere",
        PICTURE +
          prose(
            `Saltmere is a working harbour of ${autumn ? 38 : 41} fishing boats, one ferry and a lighthouse.`,
            autumn
              ? `The north pier is closed after the storm of 14 September. Read ${a(`${NEWS}/storm`, "the Courier's report")}.`
              : `The north pier opens to visitors on 1 April. Read ${a(`${NEWS}/pier`, "the Courier's report")}.`,
            `Look at the ${a(`${TIDES}/`, "tide tables")} before you walk to the island, or take the ${a(`${FERRY}/`, "ferry")}.`,
          ),
      ],
      [
        "/moorings",
        "Moorings and fees",
        prose(
          "Visiting boats moor at the inner quay, which dries out at low water. Call the harbour office before you enter.",
        ) +
          rows(
            ["Up to 8 metres", autumn ? "16 a night" : "14 a night"],
            ["Up to 12 metres", autumn ? "24 a night" : "21 a night"],
            ["Fresh water", "free"],
          ),
      ],
      [
        "/visit",
        "Visiting the harbour",
        prose(
          `Start at the fish market, follow the sea wall to the ${a(`${MUSEUM}/`, "lighthouse museum")}, and end with a crêpe at the Café du Môle.`,
          `Boats for the seal colony leave from the ${a("https://sealwatch.example/", "Seal Watch")} hut at high water.`,
        ),
      ],
    ],
  ],
  [
    TIDES,
    "Tide Tables",
    "#1f4e9c",
    [
      [
        "/",
        "Tides at Saltmere",
        rows(
          ["High water", autumn ? "06:15" : "11:42", "4.8 m"],
          ["Low water", autumn ? "12:31" : "17:58", "0.6 m"],
        ) +
          prose(
            `Times are for the ${a(`${TOWN}/`, "harbour")} mouth. Wind and pressure come from ${a("https://weather.example/", "the weather service")}.`,
          ),
      ],
      [
        "/causeway",
        "When the causeway is safe",
        prose(
          "The causeway to Gull Island floods three hours before high water, and faster than anyone can walk. If the second marker post is wet, turn back.",
          `The ${a(`${FERRY}/`, "ferry")} runs at any state of the tide. The ${a("https://lifeboat.example/", "lifeboat")} was called out eleven times last year.`,
        ),
      ],
    ],
  ],
  [
    NEWS,
    "The Saltmere Courier",
    "#8a2f24",
    [
      [
        "/",
        "News from the harbour",
        prose(
          ...(autumn ? [a("/storm", "Storm breaches the north pier")] : []),
          a("/pier", "North pier to open after two years of repairs"),
          a("/herring", "The herring are back"),
        ),
      ],
      [
        "/pier",
        "North pier to open after two years of repairs",
        prose(
          `Masons have set the last of nine hundred granite blocks. The ${a(`${TOWN}/`, "harbour office")} says that the pier will stand for ${autumn ? "many years" : "another century"}.`,
          `The ${a(`${FERRY}/timetable`, "ferry")} returns to its old berth, below the lighthouse, in April.`,
        ),
      ],
      [
        "/herring",
        "The herring are back",
        '<img src="/photos/herring.jpg" alt="Crates of herring">' +
          prose(
            `Boats landed more herring last week than in all of last spring. Skippers put it down to cold water and ${a(`${TIDES}/`, "strong spring tides")}.`,
          ),
      ],
      ...(autumn
        ? [
            [
              "/storm",
              "Storm breaches the north pier",
              prose(
                "A storm at high water tore a gap of twenty metres in the north pier on Saturday night. Three boats sank at their moorings, and nobody was hurt.",
                `The ${a("https://lifeboat.example/", "lifeboat")} took two keepers off the lighthouse. The ${a(`${MUSEUM}/`, "museum")} is shut, and the ${a(`${FERRY}/timetable`, "ferry")} leaves from the inner quay.`,
              ),
            ],
          ]
        : []),
    ],
  ],
  [
    FERRY,
    "Gull Island Ferry",
    "#1d6b46",
    [
      [
        "/",
        "The ferry to Gull Island",
        PICTURE +
          prose(
            `Twenty minutes from ${a(`${TOWN}/`, "Saltmere harbour")}, with seals on the way if you are lucky. Bicycles and dogs travel free.`,
          ),
      ],
      [
        "/timetable",
        "Ferry timetable",
        rows(["Weekdays", autumn ? "08:00, 16:00" : "08:00, 12:00, 16:00"], ["Weekends", "10:00, 14:00"]) +
          prose(
            `The ferry leaves from the ${autumn ? "inner quay" : "north pier"}. In a storm, see ${a("https://weather.example/", "the forecast")}.`,
          ),
      ],
    ],
  ],
  [
    MUSEUM,
    "Lighthouse Museum",
    "#6b4a12",
    [
      [
        "/",
        "Climb the Saltmere lighthouse",
        PICTURE +
          prose(
            autumn
              ? "The museum is shut until the pier has been mended."
              : "The museum is open every day from ten until dusk.",
            `One hundred and twelve steps lead to the lens, and to the best view of the ${a(`${TOWN}/visit`, "harbour")}.`,
          ),
      ],
      [
        "/fr",
        "Le phare de Saltmere",
        prose(
          "Cent douze marches mènent à la lanterne. Par marée haute, on aperçoit les phoques près de la jetée.",
        ),
      ],
      [
        "/ja",
        "ソルトミア灯台へようこそ",
        prose("灯台の上から港と島を見渡すことができます。満潮の時にはアザラシに会えるかもしれません。"),
      ],
    ],
  ],
];

function* capturesOf(autumn) {
  for (const [origin, name, colour, pages] of sites(autumn)) {
    const menu = pages
      .map(([path]) => a(path, path.slice(1).replace(/^./, (first) => first.toUpperCase()) || "Home"))
      .join("\n");
    for (const [path, title, body] of pages) {
      const head = `<!doctype html>\n<meta name="viewport" content="width=device-width">\n<title>${title}</title>\n<link rel="stylesheet" href="/style.css">`;
      const foot = "<footer>All of this is made up.</footer>";
      yield [
        origin + path,
        200,
        "text/html",
        `${head}\n<header>${a("/", name)}<nav>${menu}</nav></header>\n<main><h1>${title}</h1>\n${body}</main>\n${foot}\n`,
      ];
    }
    yield [`${origin}/style.css`, 200, "text/css", style(colour)];
    yield [`${origin}/waves.svg`, 200, "image/svg+xml", WAVES];
    if (pages[0][2].includes(PICTURE))
      yield [`${origin}/view.svg`, 200, "image/svg+xml", view(autumn ? "#c9c4bb" : "#bfe0ee")];
  }
  yield [`${TOWN}/robots.txt`, 200, "text/plain", "User-agent: *\nAllow: /\n"];
  yield [`${TOWN}/tides`, 301, "text/plain", "", { Location: `${TIDES}/` }];
  yield [`${FERRY}/fares`, 404, "text/plain", "Not found\n"];
}

let serial = 0;
const id = () => `urn:uuid:5a3b1e01-0000-4000-8000-${String(++serial).padStart(12, "0")}`;
const earlier = new Map();

const writer = createWarc(join(import.meta.dirname, "../samples/harbour.warc.gz"), { overwrite: true });
await writer.write({
  type: "warcinfo",
  id: id(),
  date: "2024-03-20T09:00:00Z",
  fields: { software: "warcsmith", description: "Made-up sites" },
});
for (const [day, autumn] of [
  ["2024-03-20", false],
  ["2024-09-18", true],
]) {
  let seconds = 0;
  for (const [url, status, type, body, more] of capturesOf(autumn)) {
    const date = new Date(Date.parse(`${day}T09:00:00Z`) + 1000 * seconds++);
    const http = {
      status,
      headers: {
        "Content-Type": `${type}; charset=utf-8`,
        "Content-Length": Buffer.byteLength(body),
        ...more,
      },
    };
    const original = status === 200 && earlier.get(url + body);
    const record = { id: id(), url, date, http };
    await writer.write(
      original
        ? {
            ...record,
            type: "revisit",
            payloadDigest: Digest.of("sha1", hash("sha1", body, "buffer")),
            refersTo: original.id,
            refersToDate: original.date,
          }
        : { ...record, type: "response", body },
    );
    earlier.set(url + body, record);
  }
}
await writer.close();
