/** A resource that a page needs in order to display, and whether the collection has it. */
export interface Need {
  /** The resource's URL. If it redirects to something that is not in the collection, this is the redirect's target. */
  readonly url: string;
  /** The URL of the page, stylesheet or script that refers to the resource. */
  readonly from: string;
  /**
   * Whether replay finds the resource. It is `missing` if there is no capture, `gone` if the site itself answered 404
   * or 410, and `failed` for any other error status or a damaged record.
   */
  readonly state: "archived" | "missing" | "gone" | "failed";
  /** The HTTP status of the capture that replay would serve. */
  readonly status?: number;
  /** The timestamp of the capture that replay would serve. */
  readonly timestamp?: string;
}
