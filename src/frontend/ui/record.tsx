// The view that inspects one capture's record.
import type { VNode } from "preact";
import { payloadKind } from "../../content/payload-type.js";
import type { Answers } from "../../server/api/answers.js";
import { formatDay, formatTimestamp } from "../dates.js";
import { useApi, WhenLoaded } from "./api.js";
import { ButtonLink, Card, Heading } from "./components.js";
import { formatCount, formatSize } from "./format.js";
import type { ViewLocation } from "./router.js";
import { apiUrl, historyUrl, replayUrl, viewUrl } from "./urls.js";

/** The CSS class of the badge for each result of a digest check, and for each state of a page's resource. */
const VERDICT_CLASSES = { matches: "good", differs: "bad", unchecked: "" };
const RESOURCE_CLASSES = { archived: "good", missing: "bad", failed: "bad", gone: "" };

interface CaptureIdProps {
  readonly collection: string;
  readonly id: string;
}

interface RecordProps extends CaptureIdProps {
  readonly record: Answers["record"];
}

/** The first line and the fields of a WARC or HTTP header. */
function HeaderFields({ line, fields }: Answers["record"]["warc"]): VNode {
  return (
    <>
      <p class="first-line">{line}</p>
      <dl class="fields">
        {fields.map(([name, value]) => (
          <>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </>
        ))}
      </dl>
    </>
  );
}

function DigestChecks({ collection, id }: CaptureIdProps): VNode {
  const state = useApi(collection, "digests", { id });
  return (
    <WhenLoaded state={state}>
      {({ checks }) => (
        <dl class="facts">
          {checks.map((check) => (
            <>
              <dt>{check.of === "block" ? "Block" : "Payload"}</dt>
              <dd>
                <span class={`badge ${VERDICT_CLASSES[check.verdict]}`}>{check.verdict}</span>{" "}
                {check.detail ? <span class="soft">{check.detail}</span> : <code>{check.stated}</code>}
              </dd>
            </>
          ))}
        </dl>
      )}
    </WhenLoaded>
  );
}

function ResourceList({
  collection,
  resources,
}: {
  collection: string;
  resources: Answers["needs"]["needs"];
}): VNode {
  return (
    <ul class="needs">
      {resources.map(({ url, state, status, timestamp }) => (
        <li>
          <span class={`badge ${RESOURCE_CLASSES[state]}`}>
            {state === "archived" || !status ? state : status}
          </span>
          <a href={historyUrl(collection, url)}>{url}</a>
          {timestamp && <span class="soft">{formatDay(timestamp)}</span>}
        </li>
      ))}
    </ul>
  );
}

/** Shows which of the resources that a page needs are in the collection. */
function Completeness({ collection, id }: CaptureIdProps): VNode {
  const answer = useApi(collection, "needs", { id });

  function renderResources({ needs, isCut }: Answers["needs"]): VNode {
    if (needs.length === 0) return <p>The page names no images, styles, scripts or frames.</p>;
    const archived = needs.filter(({ state }) => state === "archived");
    const unavailable = needs.filter(({ state }) => state !== "archived");
    return (
      <>
        <p>
          The collection has {archived.length} of the {isCut && "first "}
          {formatCount(needs.length, "resource")} that the page names.
        </p>
        {unavailable.length > 0 && <ResourceList collection={collection} resources={unavailable} />}
        {archived.length > 0 && (
          <details>
            <summary>{archived.length} archived</summary>
            <ResourceList collection={collection} resources={archived} />
          </details>
        )}
      </>
    );
  }

  return <WhenLoaded state={answer}>{renderResources}</WhenLoaded>;
}

function PayloadPreview({ collection, id, record: { preview } }: RecordProps): VNode {
  switch (preview.kind) {
    case "image":
      return <img class="preview" src={apiUrl(collection, "payload", { id })} alt="The archived picture" />;
    case "empty":
      return <p class="soft">The payload is empty.</p>;
    case "absent":
      return <p class="soft">This is a revisit whose original is not in the collection.</p>;
    case "error":
      return <p class="bad">The payload cannot be read: {preview.text}.</p>;
    default:
      return (
        <>
          <pre class={`preview ${preview.kind}`} tabIndex={0}>
            {preview.text}
          </pre>
          {preview.isCut && <p class="soft">This is only the start. Download the payload for all of it.</p>}
        </>
      );
  }
}

function StorageFacts({ collection, record: { capture, original } }: RecordProps): VNode {
  return (
    <dl class="facts">
      <dt>File</dt>
      <dd>{capture.file}</dd>
      <dt>Offset</dt>
      <dd>
        {capture.offset} <span class="soft">({formatSize(capture.length)} long)</span>
      </dd>
      {original && (
        <>
          <dt>Revisit of</dt>
          <dd>
            <a href={viewUrl(collection, "record", { id: original.id })}>
              the capture of {formatTimestamp(original.timestamp)}
            </a>
          </dd>
        </>
      )}
    </dl>
  );
}

function RecordActions({ collection, id, record: { capture, preview } }: RecordProps): VNode {
  return (
    <p class="actions">
      {capture.hasLink && <ButtonLink href={replayUrl(collection, capture)}>Replay</ButtonLink>}
      <ButtonLink href={historyUrl(collection, capture.url)}>History</ButtonLink>
      {preview.kind !== "absent" && (
        <ButtonLink href={apiUrl(collection, "payload", { id })}>Download payload</ButtonLink>
      )}
      <ButtonLink href={apiUrl(collection, "record.warc", { id })}>Download record</ButtonLink>
    </p>
  );
}

function RecordCards(props: RecordProps): VNode {
  const { warc, http, type } = props.record;
  const kind = payloadKind(type);
  return (
    <div class="cards halves">
      <Card title="Where it is stored">
        <StorageFacts {...props} />
      </Card>
      <Card title="Digests">
        <DigestChecks {...props} />
      </Card>
      {(kind === "html" || kind === "xhtml") && (
        <Card title="Completeness" wide>
          <Completeness {...props} />
        </Card>
      )}
      <Card title="WARC headers" wide={!http}>
        <HeaderFields {...warc} />
      </Card>
      {http && (
        <Card title="HTTP headers">
          <HeaderFields {...http} />
        </Card>
      )}
      <Card title="Preview" wide>
        <PayloadPreview {...props} />
      </Card>
    </div>
  );
}

/** Shows a record's location, digests, headers and payload. */
export function RecordView({ collection, params: { id = "" } }: ViewLocation): VNode {
  const state = useApi(collection, "record", { id });
  return (
    <>
      <Heading title={state.value?.capture.url ?? "Record"} isUrl>
        {state.value && (
          <>
            <p>Captured {formatTimestamp(state.value.capture.timestamp)} UTC</p>
            <RecordActions collection={collection} id={id} record={state.value} />
          </>
        )}
      </Heading>
      <WhenLoaded state={state}>
        {(record) => <RecordCards collection={collection} id={id} record={record} />}
      </WhenLoaded>
    </>
  );
}
