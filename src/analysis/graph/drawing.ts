/** A graph that is small enough to draw. The code in the browser receives it as JSON. */
export interface Drawing {
  readonly nodes: readonly {
    readonly label: string;
    /** How important the node is, which sets its size. */
    readonly rank: number;
    /** One line of text about the node. */
    readonly facts: string;
    /** Whether the node is drawn in a paler colour. */
    readonly isFaint?: boolean;
  }[];
  /** The source and the target are indexes into `nodes`. */
  readonly edges: readonly (readonly [source: number, target: number, weight: number])[];
}
