// The entry point "warcsmith/analysis": tables, SQL, graphs, URL maps, and your own jobs.
export type { AnalysisOptions, Input } from "../analysis/analysis.js";
export type { GraphFormat, GraphOptions } from "../analysis/graph/formats.js";
export { domainGraph, type GraphSummary, hostGraph } from "../analysis/graph/hosts.js";
export { pageGraph, type PageGraphOptions, type PageGraphSummary } from "../analysis/graph/pages.js";
export { siteGraph, type SiteGraphSummary } from "../analysis/graph/sites.js";
export type { TableName } from "../analysis/tables/columns.js";
export type { TableFormat } from "../analysis/tables/encode.js";
export { type ExportOptions, exportTable, type TableTarget } from "../analysis/tables/export.js";
export { queryArchives, type SqlValue } from "../analysis/tables/sql.js";
export { buildUrlMap } from "../analysis/urlmap/build.js";
export { openUrlMap, type UrlMap } from "../analysis/urlmap/reader.js";
export type { RecordJob } from "../analysis/user-job.js";
export { runJob } from "../analysis/run.js";
export type { Cluster } from "../jobs/cluster.js";
export { openSpark, type SparkOptions } from "../jobs/spark/spark.js";
