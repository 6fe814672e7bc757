// The view of the links between a collection's hosts.
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Drawing } from "../../analysis/graph/drawing.js";
import { showGraph } from "../graph/view.js";
import { useApi, WhenLoaded } from "./api.js";
import { CoverageNote, EmptyState, Heading } from "./components.js";
import { formatCount } from "./format.js";
import type { ViewLocation } from "./router.js";
import { viewUrl } from "./urls.js";

function HostGraph({ collection, drawing }: { collection: string; drawing: Drawing }): VNode {
  const container = useRef<HTMLDivElement>(null);
  const capturesUrl = (node: number): string =>
    viewUrl(collection, "captures", { host: drawing.nodes[node]!.label });
  // The graph is reloaded while indexing runs. Lay it out again only if its size changed, to keep the user's zoom.
  useEffect(() => {
    showGraph(container.current!, drawing, capturesUrl);
  }, [drawing.nodes.length, drawing.edges.length]);
  return <div ref={container} />;
}

/** Draws a collection's best-connected hosts. */
export function GraphView({ collection }: ViewLocation): VNode {
  const state = useApi(collection, "graph");
  const { nodes = [], total = 0 } = state.value ?? {};
  return (
    <>
      <Heading title="Link graph">
        {total > 0 && (
          <p>
            {nodes.length < total && `The ${nodes.length} best connected of `}
            {formatCount(total, "host")}. Click on one for its captures. A pale host has no archived pages.
          </p>
        )}
      </Heading>
      <WhenLoaded state={state}>
        {(graph) => (
          <>
            <CoverageNote collection={collection} coverage={graph.coverage} reload={state.retry} />
            {total > 0 ? (
              <HostGraph collection={collection} drawing={graph} />
            ) : (
              <EmptyState title="There are no pages to draw" />
            )}
          </>
        )}
      </WhenLoaded>
    </>
  );
}
