import type { VNode } from "preact";
import type { Need } from "../../replay/need.js";
import type { Answers, Field } from "../../server/api/answers.js";
import { formatTimestamp } from "../dates.js";
import { Loaded, useApi } from "./api.js";
import { Card, counted, day, Heading, size } from "./parts.js";
import { apiUrl, historyUrl, type Place, replayUrl, viewUrl } from "./places.js";

interface Subject {
  readonly name: string;
  readonly id: string;
}

function Fields({ line, fields }: { line: string; fields: Field[] }): VNode {
  return (
    <>
      <p class="first-line">{line}</p>
      <dl class="fields">{fields.map(([name, value]) => [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>
    </>
  );
}

function Digests({ name, id }: Subject): VNode {
  const styles = { matches: "good", differs: "bad", unchecked: "" };
  return (
    <Loaded from={useApi(name, "digests", { id })}>
      {({ checks }) => (
        <dl class="facts">
          {checks.map(({ of, verdict, stated, detail }) => [
            <dt>{of === "block" ? "Block" : "Payload"}</dt>,
            <dd>
              <span class={`badge ${styles[verdict]}`}>{verdict}</span>{" "}
              {detail ? <span class="soft">{detail}</span> : <code>{stated}</code>}
            </dd>,
          ])}
        </dl>
      )}
    </Loaded>
  );
}

const STATES = { archived: "good", missing: "bad", failed: "bad", gone: "" };

function Completeness({ name, id }: Subject): VNode {
  const list = (needs: Need[]): VNode => (
    <ul class="needs">
      {needs.map(({ url, state, status, timestamp }) => (
        <li>
          <span class={`badge ${STATES[state]}`}>{state === "archived" || !status ? state : status}</span>
          <a href={historyUrl(name, url)}>{url}</a>
          {timestamp && <span class="soft">{day(timestamp)}</span>}
        </li>
      ))}
    </ul>
  );
  return (
    <Loaded from={useApi(name, "needs", { id })}>
      {({ needs, isCut }) => {
        const [had, lacking] = [true, false].map((isHad) =>
          needs.filter(({ state }) => (state === "archived") === isHad),
        ) as [Need[], Need[]];
        return (
          <>
            <p>
              {needs.length === 0
                ? "The page names no images, styles, scripts or frames."
                : `The collection has ${had.length} of the ${isCut ? "first " : ""}${counted(needs.length, "resource")} that the page names.`}
            </p>
            {lacking.length > 0 && list(lacking)}
            {had.length > 0 && (
              <details>
                <summary>{had.length} archived</summary>
                {list(had)}
              </details>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Preview({ name, id, preview }: Subject & Pick<Answers["record"], "preview">): VNode {
  if (preview.kind === "image")
    return <img class="preview" src={apiUrl(name, "payload", { id })} alt="The archived picture" />;
  if (preview.kind === "error") return <p class="bad">The payload cannot be read: {preview.text}.</p>;
  if (!("text" in preview))
    return (
      <p class="soft">
        {preview.kind === "empty"
          ? "The payload is empty."
          : "This is a revisit whose original is not in the collection."}
      </p>
    );
  return (
    <>
      <pre class={`preview ${preview.kind}`} tabIndex={0}>
        {preview.text}
      </pre>
      {preview.isCut && <p class="soft">This is only the start. Download the payload for all of it.</p>}
    </>
  );
}

export function RecordView({ name, params: { id = "" } }: Place): VNode {
  const loading = useApi(name, "record", { id });
  const { capture, preview } = loading.value ?? {};
  const button = (href: string, label: string): VNode => (
    <a class="button" href={href}>
      {label}
    </a>
  );
  return (
    <>
      <Heading title={capture?.url ?? "Record"} isUrl>
        {capture && (
          <>
            <p>Captured {formatTimestamp(capture.timestamp)} UTC</p>
            <p class="actions">
              {capture.hasLink && button(replayUrl(name, capture), "Replay")}
              {button(historyUrl(name, capture.url), "History")}
              {preview!.kind !== "absent" && button(apiUrl(name, "payload", { id }), "Download payload")}
              {button(apiUrl(name, "record.warc", { id }), "Download record")}
            </p>
          </>
        )}
      </Heading>
      <Loaded from={loading}>
        {({ warc, http, original, type }) => (
          <div class="cards halves">
            <Card title="Where it is stored">
              <dl class="facts">
                <dt>File</dt>
                <dd>{capture!.file}</dd>
                <dt>Offset</dt>
                <dd>
                  {capture!.offset} <span class="soft">({size(capture!.length)} long)</span>
                </dd>
                {original && [
                  <dt>Revisit of</dt>,
                  <dd>
                    <a href={viewUrl(name, "record", { id: original.id })}>
                      the capture of {formatTimestamp(original.timestamp)}
                    </a>
                  </dd>,
                ]}
              </dl>
            </Card>
            <Card title="Digests">
              <Digests name={name} id={id} />
            </Card>
            {/html/.test(type ?? "") && (
              <Card title="Completeness" wide>
                <Completeness name={name} id={id} />
              </Card>
            )}
            <Card title="WARC headers" wide={!http}>
              <Fields {...warc} />
            </Card>
            {http && (
              <Card title="HTTP headers">
                <Fields {...http} />
              </Card>
            )}
            <Card title="Preview" wide>
              <Preview name={name} id={id} preview={preview!} />
            </Card>
          </div>
        )}
      </Loaded>
    </>
  );
}
