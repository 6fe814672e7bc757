// Keeps track of which compressed member each part of the uncompressed content came from.

/** A gzip member, a zstd or LZ4 frame, or an xz stream. */
export interface Member {
  /** Where it starts in the stored file. */
  readonly offset: number;
  /** Where it ends in the stored file. This is set only when the member has passed its checks. */
  endOffset: number | undefined;
  /** Where its content starts in the uncompressed content. */
  readonly contentStart: number;
  /** Where its content ends. This is `Infinity` while the member is being decompressed. */
  contentEnd: number;
}

/** The members whose content is still buffered, in order. */
export class MemberList {
  #members: Member[] = [];

  add(offset: number, contentStart: number): Member {
    const member: Member = { offset, endOffset: undefined, contentStart, contentEnd: Infinity };
    this.#members.push(member);
    return member;
  }

  /** Removes the members whose content ends before a position. */
  dropBefore(position: number): void {
    this.#members.splice(0, this.#indexAt(position - 1));
  }

  /** The member that holds a position, or the last one before it. */
  at(position: number): Member {
    return this.#members[Math.max(0, this.#indexAt(position))]!;
  }

  /** The last intact, non-empty member whose content ends between two positions, inclusive. */
  endingBetween(low: number, high: number): Member | undefined {
    for (let i = this.#indexAt(high - 1); i >= 0; i--) {
      const member = this.#members[i]!;
      if (member.contentEnd < low) break;
      const hasContent = member.contentEnd > member.contentStart;
      if (member.contentEnd <= high && hasContent && member.endOffset !== undefined) return member;
    }
    return undefined;
  }

  /** The index of the last member that starts at or before a position, or -1. */
  #indexAt(position: number): number {
    let low = 0;
    let high = this.#members.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#members[middle]!.contentStart <= position) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }
}
