import { flat, MIB } from "../../message/bytes.js";
import { MediaType } from "../../message/media-type.js";
import { isSuccess } from "../../content/payload.js";
import { isHtml } from "../../content/payload-type.js";
import { type ScanJob, scanJob } from "../scan-job.js";
import { Packer, type Parcel } from "./batch.js";
import { type TableName, TABLES } from "./columns.js";
import type { TableFormat } from "./encode.js";

export interface TableSettings {
  readonly tables: readonly TableName[];
  readonly format: TableFormat;
}

/** A row's text is a slice that keeps its whole page in memory, so rows are sent off after this many bytes of pages. */
const MAX_HELD = 64 * MIB;

/** Makes the rows of some tables in one pass. */
export const tableJob: ScanJob<TableSettings, { table: TableName; parcel: Parcel }> = scanJob(
  "tables",
  async ({ tables, format }, work, emit) => {
    const packers = new Map(
      tables.map((table) => [
        table,
        new Packer(format, TABLES[table], work, (parcel) => emit({ table, parcel })),
      ]),
    );
    const { captures, pages, links, images, files } = Object.fromEntries(packers) as Partial<
      Record<TableName, Packer>
    >;
    const text = Boolean(captures ?? pages);
    // Loading the tables of types, languages and domains takes a third of a second.
    const [detect, rows] =
      text || files ? await Promise.all([import("./detect.js"), import("./rows.js")]) : [];
    const languageOf = text ? await detect!.languageDetector() : undefined;
    let held = 0;
    const send = async (all: boolean): Promise<void> => {
      if (all) held = 0;
      for (const packer of packers.values()) await packer.send(all);
    };
    return {
      needs: {
        pages: tables.some((table) => table !== "files"),
        text,
        anchors: Boolean(links ?? images),
        sample: Boolean(captures),
        hashes: Boolean(files),
      },
      async see(capture, content, page) {
        const type = MediaType.parse(capture.type);
        const isFile = files && content?.hashes && isSuccess(capture.status) && !isHtml(type, content.bytes);
        if (captures || (pages && page) || isFile) {
          const findings = {
            detected: content && (await detect!.detectType(content.bytes, type?.essence)),
            language: page && languageOf?.(page.text),
          };
          captures?.add(rows!.captureRow(capture, page, findings));
          if (page) pages?.add(rows!.pageRow(capture, page, findings));
          if (isFile) files.add(rows!.fileRow(capture, content, findings));
        }
        if (page && (links || images)) {
          const date = capture.timestamp;
          const url = flat(capture.url);
          if (links) page.each("links", (target, anchor) => links.add([date, url, target, anchor]));
          if (images) page.each("images", (target, alt) => images.add([date, url, target, alt]));
        }
        await send((held += page ? content!.bytes.length : 0) > MAX_HELD);
      },
      flush: () => send(true),
    };
  },
);
