// The interface that each analysis implements, and the function that feeds it a record's content.
import { HtmlPage } from "../content/page.js";
import { pageSizeFlaw, isSuccess, type PayloadSample, readPayloadSample } from "../content/payload.js";
import { isHtml, isHtmlType } from "../content/payload-type.js";
import type { WorkFolder } from "../jobs/work-folder.js";
import { MediaType } from "../message/media-type.js";
import { type Flaw, WarcError } from "../message/problem.js";
import { isSound } from "../tools/sources.js";
import type { TargetRecord } from "../warc/record.js";
import type { WarcRecord } from "../warc/record-types.js";
import type { CaptureMetadata } from "./capture-metadata.js";

/** The part of an analysis that looks at captures. */
export interface Analyzer {
  /** Which content the analysis needs. Nothing else is read. */
  readonly needs: {
    /** Successful captures of HTML, parsed. */
    readonly pages: boolean;
    /** The text of those pages. */
    readonly text?: boolean;
    /** The text of their links. */
    readonly anchors?: boolean;
    /** The first bytes of every payload. */
    readonly sample?: boolean;
    /** The hashes of successful payloads other than HTML. */
    readonly hashes?: boolean;
  };
  /** Handles one capture. `content` is missing if it is not needed or cannot be read. `page` is there for successful HTML. */
  analyze(
    capture: CaptureMetadata,
    content: PayloadSample | undefined,
    page: HtmlPage | undefined,
  ): Promise<void>;
  /** Emits whatever has been gathered. */
  flush(): Promise<void>;
}

/** Makes an analyzer, in any thread or executor. Its options and its outputs have to survive `structuredClone`. */
export type AnalyzerFactory<Options, Output> = (
  options: Options,
  work: WorkFolder,
  emit: (output: Output) => void,
) => Promise<Analyzer>;

const statesHtml = ({ type }: CaptureMetadata): boolean => isHtmlType(MediaType.parse(type)?.essence);

/** Reads a record's content once, and gives it to an analyzer for each of the captures that share it. */
export async function analyzeContent(
  analyzer: Analyzer,
  record: TargetRecord,
  captures: readonly CaptureMetadata[],
  onLoss: (flaw: Flaw) => void,
): Promise<void> {
  const { needs } = analyzer;
  const mayBePage = (capture: CaptureMetadata): boolean =>
    needs.pages && isSuccess(capture.status) && (!capture.type || statesHtml(capture));
  const whole = captures.some(mayBePage);
  const hashes =
    needs.hashes && captures.some((capture) => isSuccess(capture.status) && !statesHtml(capture));
  let content: PayloadSample | undefined;
  try {
    if (whole || hashes || needs.sample) content = await readPayloadSample(record.content, { whole, hashes });
  } catch (error) {
    // Only content that cannot be decoded is reported here. The reader reports a damaged record itself.
    if (!(error instanceof WarcError) || error.code === "unreadable") throw error;
    if (!(await isSound(record as WarcRecord))) throw error;
    onLoss(error);
  }
  for (const capture of captures) {
    const type = MediaType.parse(capture.type);
    let page: HtmlPage | undefined;
    if (content && mayBePage(capture) && isHtml(type, content.bytes)) {
      const loss = pageSizeFlaw(content);
      if (loss) onLoss(loss);
      page = new HtmlPage(capture.url, type, content.bytes, needs, onLoss);
    }
    await analyzer.analyze(capture, content, page);
  }
}
