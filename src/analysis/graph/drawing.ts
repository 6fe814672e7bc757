/** A graph that is small enough to draw. The browser's code takes this as JSON. */
export interface Drawing {
  /** `rank` sets a node's size. `facts` is a line about it. */
  readonly nodes: readonly {
    readonly label: string;
    readonly rank: number;
    readonly facts: string;
    readonly isFaint?: boolean;
  }[];
  /** The positions of source and target, and a weight. */
  readonly edges: readonly (readonly [number, number, number])[];
}
