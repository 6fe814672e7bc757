// The job that makes the rows of one or more tables in one pass over the archives.
import { loadLanguageDetector } from "../../content/natural-language.js";
import type { HtmlPage } from "../../content/page.js";
import { isSuccess, type PayloadSample } from "../../content/payload.js";
import { isHtml } from "../../content/payload-type.js";
import type { WorkFolder } from "../../jobs/work-folder.js";
import { detachedString, MIB } from "../../message/bytes.js";
import { MediaType } from "../../message/media-type.js";
import type { CaptureMetadata } from "../capture-metadata.js";
import { type ScanJob, scanJob } from "../scan-job.js";
import type { Analyzer } from "../analyzer.js";
import { type RowBatch, RowSender } from "./batch.js";
import { type TableName, TABLES } from "./columns.js";
import type { TableFormat } from "./encode.js";

export interface TableSettings {
  readonly tables: readonly TableName[];
  readonly format: TableFormat;
}

export interface TableBatch {
  readonly table: TableName;
  readonly batch: RowBatch;
}

/** A row's strings are slices that keep their whole page in memory, so rows are flushed after this many bytes of pages. */
const MAX_RETAINED_PAGE_BYTES = 64 * MIB;

/** Whether a capture belongs in the table `files`. */
function isFile(capture: CaptureMetadata, content: PayloadSample | undefined): content is PayloadSample {
  if (!content?.hashes || !isSuccess(capture.status)) return false;
  return !isHtml(MediaType.parse(capture.type), content.bytes);
}

/** Adds a row for each link or image of a page. */
function addReferenceRows(
  sender: RowSender,
  kind: "links" | "images",
  capture: CaptureMetadata,
  page: HtmlPage,
): void {
  const source = detachedString(capture.url);
  page.forEachUrl(kind, (target, label) => sender.add([capture.timestamp, source, target, label]));
}

async function tableAnalyzer(
  { tables, format }: TableSettings,
  work: WorkFolder,
  emit: (batch: TableBatch) => void,
): Promise<Analyzer> {
  const senders: Partial<Record<TableName, RowSender>> = {};
  for (const table of tables)
    senders[table] = new RowSender(format, TABLES[table], work, (batch) => emit({ table, batch }));
  const allSenders = Object.values(senders);
  const { captures, pages, links, images, files } = senders;

  // The data on file types, languages and domains takes a third of a second to load. Links and images need none of it.
  const needsText = Boolean(captures ?? pages);
  const rows = needsText || files ? await import("./rows.js") : undefined;
  const detectLanguage = needsText ? await loadLanguageDetector() : undefined;

  let retainedPageBytes = 0;
  async function flush(): Promise<void> {
    retainedPageBytes = 0;
    for (const sender of allSenders) await sender.flush();
  }

  return {
    needs: {
      pages: tables.some((table) => table !== "files"),
      text: needsText,
      anchors: Boolean(links ?? images),
      sample: Boolean(captures),
      hashes: Boolean(files),
    },
    async analyze(capture, content, page) {
      const hasFileRow = files !== undefined && isFile(capture, content);
      if (rows && (captures || (pages && page) || hasFileRow)) {
        const detected = await rows.detectProperties(capture, content, page, detectLanguage);
        captures?.add(rows.captureRow(capture, page, detected));
        if (page) pages?.add(rows.pageRow(capture, page, detected));
        if (hasFileRow) files.add(rows.fileRow(capture, content, detected));
      }
      if (page) {
        if (links) addReferenceRows(links, "links", capture, page);
        if (images) addReferenceRows(images, "images", capture, page);
        retainedPageBytes += content!.bytes.length;
      }
      if (retainedPageBytes > MAX_RETAINED_PAGE_BYTES) await flush();
      else for (const sender of allSenders) await sender.sendFullBatches();
    },
    flush,
  };
}

export const tableJob: ScanJob<TableSettings, TableBatch> = scanJob("tables", tableAnalyzer);
