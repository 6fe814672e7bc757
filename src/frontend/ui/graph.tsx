import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Drawing } from "../../analysis/graph/drawing.js";
import { showGraph } from "../graph/view.js";
import { Loaded, useApi } from "./api.js";
import { counted, Empty, Heading, Incomplete } from "./parts.js";
import { type Place, viewUrl } from "./places.js";

function Drawn({ name, drawing }: { name: string; drawing: Drawing }): VNode {
  const place = useRef<HTMLDivElement>(null);
  useEffect(
    () =>
      showGraph(place.current!, drawing, (node) =>
        viewUrl(name, "captures", { host: drawing.nodes[node]!.label }),
      ),
    [drawing.nodes.length, drawing.edges.length],
  );
  return <div ref={place} />;
}

export function GraphView({ name }: Place): VNode {
  const loading = useApi(name, "graph");
  const { nodes = [], total = 0 } = loading.value ?? {};
  return (
    <>
      <Heading title="Link graph">
        {total > 0 && (
          <p>
            {nodes.length < total && `The ${nodes.length} best connected of `}
            {counted(total, "host")}. Click on one for its captures. Of a pale one, no page is archived.
          </p>
        )}
      </Heading>
      <Loaded from={loading}>
        {(graph) => (
          <>
            <Incomplete name={name} coverage={graph.coverage} retry={loading.retry} />
            {total > 0 ? <Drawn name={name} drawing={graph} /> : <Empty title="There are no pages to draw" />}
          </>
        )}
      </Loaded>
    </>
  );
}
