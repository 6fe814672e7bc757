/** A resource that a page needs. */
export interface Need {
  readonly url: string;
  /** The page, stylesheet or script that refers to it. */
  readonly from: string;
  /** `gone` if the site itself answered 404 or 410, and `failed` for any other error or a damaged record. */
  readonly state: "archived" | "missing" | "gone" | "failed";
  /** Those of the capture that replay would serve. */
  readonly status?: number;
  readonly timestamp?: string;
}
