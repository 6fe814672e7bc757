// Formats the results of benchmarks.

/** The positions and sizes in a chart, in pixels. */
const CHART = {
  width: 750,
  top: 44,
  bottomMargin: 12,
  rowHeight: 30,
  barLeft: 260,
  maxBarWidth: 420,
  barHeight: 21,
  baseline: 15,
};

/** Formats a Markdown table under a heading. `alignments` are the cells of the line below the column headings. */
export function markdownTable(title, [headings, ...rows], alignments = headings.map(() => "---")) {
  const lines = [headings, alignments, ...rows].map((cells) => `| ${cells.join(" | ")} |\n`);
  return `### ${title}\n\n${lines.join("")}`;
}

/** Formats the result of `compare` as a Markdown table. Each ratio is to the time in the first row. */
export function comparisonTable({ title, rows }) {
  const cellRows = rows.map(({ name, note, seconds, megabytes }) => [
    note ? `${name} (${note})` : name,
    seconds.toFixed(seconds < 0.2 ? 3 : 2),
    (seconds / rows[0].seconds).toFixed(2),
    megabytes.toFixed(0),
  ]);
  return markdownTable(
    title,
    [["Program", "Seconds", "Ratio", "Peak MB"], ...cellRows],
    ["---", "--:", "--:", "--:"],
  );
}

/** Draws the result of `compare` as an SVG bar chart. It has its own background, so it is legible on dark pages. */
export function comparisonChart({ title, rows }) {
  const fastestFirst = rows.toSorted((a, b) => a.seconds - b.seconds);
  const maxSeconds = fastestFirst.at(-1).seconds;
  const bars = fastestFirst.map(({ name, seconds }, index) => {
    const top = CHART.top + CHART.rowHeight * index;
    const baseline = top + CHART.baseline;
    const width = Math.round((CHART.maxBarWidth * seconds) / maxSeconds);
    const colour = name.startsWith("warcsmith") ? "#1f6feb" : "#afb8c1";
    return (
      `<text x="${CHART.barLeft - 10}" y="${baseline}" text-anchor="end">${name}</text>` +
      `<rect x="${CHART.barLeft}" y="${top}" width="${width}" height="${CHART.barHeight}" rx="2" fill="${colour}"/>` +
      `<text x="${CHART.barLeft + width + 8}" y="${baseline}">${seconds.toFixed(1)} s</text>`
    );
  });
  const height = CHART.top + CHART.rowHeight * rows.length + CHART.bottomMargin;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${CHART.width} ${height}" font-family="sans-serif" font-size="14" fill="#1f2328">`,
    `<rect width="100%" height="100%" rx="6" fill="#fff"/><text x="16" y="26" font-weight="bold">${title} (shorter is better)</text>`,
    ...bars,
    "</svg>\n",
  ].join("\n");
}
