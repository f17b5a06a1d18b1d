// What the renderers of one run share: work that is done once, and private folders that go when the run ends.
import { realpathSync } from 'node:fs';
import { TempDir } from '../io/temp-dir.ts';

export class Workspace {
  private readonly results = new Map<string, unknown>();
  private readonly tempDir = new TempDir();
  private folderCount = 0;

  /** The result of the first call with this key, which is compared as JSON. */
  once<T>(key: readonly unknown[], work: () => T): T {
    const text = JSON.stringify(key);
    if (!this.results.has(text)) this.results.set(text, work());
    return this.results.get(text) as T;
  }

  newFolder(): string {
    this.folderCount += 1;
    return realpathSync(this.tempDir.makeFolder(String(this.folderCount)));
  }

  /** The path of a private file with this content. */
  fileWith(content: string | Buffer): string {
    return this.once(['file', content.toString('base64')], () =>
      this.tempDir.writeFile(`${++this.folderCount}.file`, content),
    );
  }

  remove(): void {
    this.tempDir.remove();
  }
}
