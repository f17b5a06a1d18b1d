import { asList, asText, dig, tryJson } from '../base/data.ts';

/** What a successful pull leaves in an annotation. Every later release must read it. */
export interface PullRecord {
  readonly format: 1;
  readonly checksum: string;
  /** False if a matching node was left out, so that the next run tries again. */
  readonly complete: boolean;
  /** What was written to the chart's key with it, if anything. */
  readonly chartChecksum: string | null;
  /** The fingerprint of each image. */
  readonly images: readonly string[];
}

export function annotationFor(id: string): string {
  return `kube-prepull/${id}`;
}

/** Undefined for a record that is missing, damaged or of an unknown format. */
export function parseRecord(text: string | undefined): PullRecord | undefined {
  const value = tryJson(text ?? '');
  const [checksum = '', complete] = [asText(dig(value, 'checksum')), dig(value, 'complete')];
  if (dig(value, 'format') !== 1 || !/^[0-9a-f]{64}$/.test(checksum) || typeof complete !== 'boolean') return undefined;
  return {
    format: 1,
    checksum,
    complete,
    chartChecksum: asText(dig(value, 'chartChecksum')) ?? null,
    images: asList(dig(value, 'images')).flatMap((image) => asText(image) ?? []),
  };
}
