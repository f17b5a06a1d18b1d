// Standard output, with a way to learn that what was printed did not arrive.
import { badInput } from '../errors.ts';
import { systemReason } from './files.ts';

export class StandardOutput {
  private readonly writes: Promise<NodeJS.ErrnoException | null | undefined>[] = [];

  constructor(private readonly stream: NodeJS.WriteStream) {
    stream.on('error', () => {});
  }

  readonly write = (text: string): void => {
    this.writes.push(new Promise((resolve) => this.stream.write(text, resolve)));
  };

  /** Takes a piece only when the one before it has left, and none after a failure, which `flush` tells of. */
  async writeInTurn(pieces: Iterable<string>): Promise<void> {
    for (const piece of pieces) {
      this.write(piece);
      if (await this.writes.at(-1)) return;
    }
  }

  /** Waits for what was written. A reader that leaves early, such as `head`, has what it wanted. */
  async flush(): Promise<void> {
    const error = (await Promise.all(this.writes.splice(0))).find(Boolean);
    if (!error || error.code === 'EPIPE') return;
    throw badInput(`standard output cannot be written: ${systemReason(error)}`, 'send it to a disk with room');
  }
}
