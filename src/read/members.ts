/** A compressed member: where it is stored, and where its content lies in the decompressed stream. */
export interface Member {
  readonly offset: number;
  /** The stored end, once the member has passed its checks. */
  end: number | undefined;
  readonly from: number;
  /** `Infinity` while the member is being read. */
  to: number;
}

/** The members whose content is within reach, in order. */
export class Members {
  #list: Member[] = [];

  add(offset: number, from: number): Member {
    const member: Member = { offset, end: undefined, from, to: Infinity };
    this.#list.push(member);
    return member;
  }

  /** Drops the members whose content ends before a position. */
  forget(position: number): void {
    this.#list.splice(0, this.#lastFrom(position - 1));
  }

  /** The member that holds a position, or the last one before it. */
  at(position: number): Member {
    return this.#list[Math.max(0, this.#lastFrom(position))]!;
  }

  /** The last sound member with content that ends between two positions, both included. */
  endingIn(low: number, high: number): Member | undefined {
    for (let i = this.#lastFrom(high - 1); i >= 0 && this.#list[i]!.to >= low; i--) {
      const member = this.#list[i]!;
      if (member.to <= high && member.to > member.from && member.end !== undefined) return member;
    }
    return undefined;
  }

  /** The index of the last member that starts at or before a position, or -1. */
  #lastFrom(position: number): number {
    let low = 0;
    let high = this.#list.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#list[middle]!.from <= position) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }
}
