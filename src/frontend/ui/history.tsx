import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Answers, HistoryItem } from "../../server/api/answers.js";
import { formatTimestamp } from "../dates.js";
import { ask, Loaded, useLoad } from "./api.js";
import { Calendar } from "./calendar.js";
import { typeOf } from "./captures.js";
import { Timeline } from "./charts.js";
import { Card, counted, day, Empty, Heading, period, Status } from "./parts.js";
import { go, historyUrl, type Place, replayUrl, viewUrl } from "./places.js";

const MAX_LOADED = 100_000;
const LISTED = 100;
const CHANGES = { first: "First", changed: "Changed", same: "Same" };

function Comparison({
  name,
  captures,
  shown,
}: {
  name: string;
  captures: HistoryItem[];
  shown: HistoryItem[];
}): VNode {
  const latest = captures.findLast(({ change }) => change === "changed");
  const [pair, setPair] = useState({
    a: captures.find(({ id }) => id === latest?.previous) ?? captures[0]!,
    b: latest ?? captures.at(-1)!,
  });
  const [count, setCount] = useState(LISTED);
  const isMany = captures.length > 1;
  const pick = (side: "a" | "b", one: HistoryItem): VNode => (
    <td>
      <input
        type="radio"
        name={side}
        aria-label={`Compare ${side === "a" ? "from" : "to"} ${formatTimestamp(one.timestamp)}`}
        checked={pair[side] === one}
        onChange={() => setPair({ ...pair, [side]: one })}
      />
    </td>
  );
  return (
    <>
      <table class="list">
        <thead>
          <tr>
            {[...(isMany ? ["From", "To"] : []), "Captured (UTC)", "Content", "Status", "Type", "More"].map(
              (label) => (
                <th>{label}</th>
              ),
            )}
          </tr>
        </thead>
        <tbody>
          {shown.slice(0, count).map((one) => (
            <tr>
              {isMany && [pick("a", one), pick("b", one)]}
              <td class="main">
                <a href={replayUrl(name, one)}>{formatTimestamp(one.timestamp)}</a>
                {one.url !== captures.at(-1)!.url && <span class="address">{one.url}</span>}
              </td>
              <td>
                <span class={`badge ${one.change}`}>{CHANGES[one.change]}</span>
              </td>
              <td>
                <Status status={one.status} />
              </td>
              <td class="type">{typeOf(one)}</td>
              <td>
                <a href={viewUrl(name, "record", { id: one.id })}>Inspect</a>{" "}
                {one.change === "changed" && (
                  <a href={viewUrl(name, "diff", { a: one.previous, b: one.id })}>What changed</a>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="actions pager">
        {isMany && (
          <button
            class="primary"
            disabled={pair.a === pair.b}
            onClick={() => go(viewUrl(name, "diff", { a: pair.a.id, b: pair.b.id }))}
          >
            Compare {day(pair.a.timestamp)} with {day(pair.b.timestamp)}
          </button>
        )}
        {shown.length > count && <button onClick={() => setCount(count + 5 * LISTED)}>Show more</button>}
      </p>
    </>
  );
}

function History({ name, captures }: { name: string; captures: HistoryItem[] }): VNode {
  // The chosen year, month or day is kept in the fragment, since the query belongs to the archived URL.
  const [date, setDate] = useState(/^#(\d{4}(?:-\d\d){0,2})$/.exec(location.hash)?.[1] ?? "");
  const choose = (chosen: string): void => {
    history.replaceState(null, "", `${location.href.split("#", 1)[0]}${chosen && `#${chosen}`}`);
    setDate(chosen);
  };
  const byDay = new Map<string, HistoryItem[]>();
  for (const one of captures) {
    const digits = one.timestamp.slice(0, 8);
    (byDay.get(digits) ?? byDay.set(digits, []).get(digits)!).push(one);
  }
  const years = [...new Set([...byDay.keys()].map((digits) => digits.slice(0, 4)))];
  const year = date.slice(0, 4) || years.at(-1)!;
  const changes = captures.filter(({ change }) => change === "changed").map(({ timestamp }) => timestamp);
  const pickDay = (chosen: string): void => {
    choose(chosen);
    document.querySelector("table")!.scrollIntoView({ block: "center" });
  };
  return (
    <div class="cards">
      <Card title="Timeline" wide>
        <p class="legend">
          <span>Captured</span> <span class="changed">Content changed</span>
        </p>
        <Timeline
          days={[...byDay].map(([digits, all]) => [digits, all.length])}
          marked={changes}
          pick={choose}
        />
      </Card>
      <Card title={date ? `Captures in ${date}` : "Captures"} wide>
        {date && (
          <p class="legend">
            <button onClick={() => choose("")}>Show all dates</button>
          </p>
        )}
        <Comparison
          name={name}
          captures={captures}
          shown={captures.filter(({ timestamp }) => day(timestamp).startsWith(date)).reverse()}
        />
      </Card>
      <Card title={`Calendar of ${year}`} wide>
        {years.length > 1 && (
          <p class="actions">
            {years.map((one) => (
              <button aria-pressed={one === year} onClick={() => choose(one)}>
                {one}
              </button>
            ))}
          </p>
        )}
        <Calendar year={year} byDay={byDay} onPick={pickDay} />
      </Card>
    </div>
  );
}

export function HistoryView({ name, params: { url = "" } }: Place): VNode {
  const loading = useLoad(url, async (signal): Promise<Answers["history"]> => {
    const all = await ask(name, "history", { url }, signal);
    while (all.next && all.captures.length < MAX_LOADED) {
      const { captures, next } = await ask(name, "history", { url, after: all.next }, signal);
      all.captures.push(...captures);
      all.next = next;
    }
    return all;
  });
  const captures = loading.value?.captures ?? [];
  const latest = captures.at(-1);
  const under = viewUrl(name, "captures", { url: `${url.split("?", 1)[0]}*` });
  return (
    <>
      <Heading title={latest?.url ?? url} isUrl>
        {latest && (
          <>
            <p>
              {loading.value!.next && "The first "}
              {counted(captures.length, "capture")} · {period(captures[0]!.timestamp, latest.timestamp)} ·{" "}
              {counted(captures.filter(({ change }) => change === "changed").length, "change")}
            </p>
            <p class="actions">
              <a class="button" href={under}>
                Everything under this URL
              </a>
              <a class="button primary" href={replayUrl(name, latest)}>
                Open the latest
              </a>
            </p>
          </>
        )}
      </Heading>
      <Loaded from={loading}>
        {({ similar }) =>
          latest ? (
            <History name={name} captures={captures} />
          ) : (
            <Empty title="This URL is not archived">
              {similar.length > 0 && <p>These pages have similar URLs:</p>}
              <ul>
                {similar.map((one) => (
                  <li>
                    <a href={historyUrl(name, one.url)}>{one.url}</a>{" "}
                    <span class="soft">{day(one.timestamp)}</span>
                  </li>
                ))}
              </ul>
              <p>
                <a href={viewUrl(name, "search", { q: url.replace(/^https?:\/\//, ""), text: "1" })}>
                  Search the text of pages for it
                </a>
              </p>
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
