import type { VNode } from "preact";
import type { Answers, CaptureItem } from "../../server/api/answers.js";
import { formatTimestamp } from "../dates.js";
import { ask, Loaded, useLoad } from "./api.js";
import { Empty, Export, Filters, Heading, Pager, size, Status } from "./parts.js";
import { historyUrl, type Place, replayUrl, viewUrl } from "./places.js";

const PAGE = 50;

export const typeOf = ({ mime }: CaptureItem): string =>
  mime === "warc/revisit" ? "revisit" : (mime ?? "-");

export function CapturesView(place: Place): VNode {
  const { name, params } = place;
  const { after, ...chosen } = params;
  // The server stops after looking at so many captures, even if it found none.
  const loading = useLoad(location.href, async (signal) => {
    const all: Answers["captures"] = { captures: [], next: after };
    const due = Date.now() + 1500;
    do {
      const limit = String(PAGE - all.captures.length);
      const { captures, next } = await ask(name, "captures", { ...chosen, after: all.next, limit }, signal);
      all.captures.push(...captures);
      all.next = next;
    } while (all.next && all.captures.length < PAGE && (all.captures.length === 0 || Date.now() < due));
    return all;
  });
  const subject = params.url || params.host;
  return (
    <>
      <Heading title={subject ? `Captures of ${subject}` : "Captures"}>
        {loading.value?.captures.length ? <Export name={name} params={chosen} /> : null}
      </Heading>
      <Filters place={place} fields={["host", "mime", "status", "from", "to"]} kept={{ url: params.url }} />
      <Loaded from={loading}>
        {({ captures, next }) =>
          captures.length === 0 ? (
            <Empty title={after ? "There are no more captures" : "No capture matches"}>
              <p>
                <a href={`/${name}/`}>The overview</a> shows which hosts, dates and types the collection has.
              </p>
            </Empty>
          ) : (
            <>
              <table class="list">
                <thead>
                  <tr>
                    {["URL", "Captured (UTC)", "Status", "Type", "Stored", "More"].map((label) => (
                      <th>{label}</th>
                    ))}
                  </tr>
                </thead>
                <tbody>
                  {captures.map((one) => (
                    <tr>
                      <td class="main">
                        <a href={replayUrl(name, one)}>{one.url}</a>
                      </td>
                      <td>{formatTimestamp(one.timestamp)}</td>
                      <td>
                        <Status status={one.status} />
                      </td>
                      <td class="type">{typeOf(one)}</td>
                      <td>{size(one.length)}</td>
                      <td>
                        <a href={historyUrl(name, one.url)}>History</a>{" "}
                        <a href={viewUrl(name, "record", { id: one.id })}>Inspect</a>
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
              <Pager next={next && viewUrl(name, "captures", { ...chosen, after: next })} />
            </>
          )
        }
      </Loaded>
    </>
  );
}
