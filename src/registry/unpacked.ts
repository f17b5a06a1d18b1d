// Learns how large a layer is once unpacked, from a few of its bytes. A manifest gives only the download.
import { constants, createGunzip } from 'node:zlib';
import type { Layer } from './manifests.ts';

/** Part of a layer. Undefined if the registry does not give that part. */
export type ReadPart = (start: number, length: number) => Promise<Buffer | undefined>;

/** Most layers unpack to between two and three times their download. */
export const USUAL_RATIO = 2;
const HIGH_RATIO = 3;
const SAMPLE_BYTES = 256 * 1024;
const GZIP_WRAP = 2 ** 32;
/** Below this, few layers unpack to 4 GiB. */
const MAY_WRAP_BYTES = 2 ** 29;
const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_BLOCK_BYTES = 128 * 1024;

async function gzipRatio(sample: Buffer): Promise<number | undefined> {
  let unpacked = 0;
  try {
    for await (const chunk of createGunzip({ finishFlush: constants.Z_SYNC_FLUSH }).end(sample))
      unpacked += chunk.length;
    return unpacked / sample.length;
  } catch {
    return undefined;
  }
}

/** Node 20 has no zstd. The headers of a frame's blocks are enough, as an encoder fills each block but the last. */
function zstdRatio(sample: Buffer): number | undefined {
  const flags = sample[4] ?? 0;
  const isSingleSegment = (flags >> 5) & 1;
  const sizeField = flags >> 6 ? 1 << (flags >> 6) : isSingleSegment;
  let offset = 5 + (1 - isSingleSegment) + ((1 << (flags & 3)) >> 1) + sizeField;
  let unpacked = 0;
  while (offset + 3 <= sample.length) {
    const header = sample.readUIntLE(offset, 3);
    const [isLast, type, size] = [header & 1, (header >> 1) & 3, header >> 3];
    if (isLast) return undefined;
    offset += 3 + (type === 1 ? 1 : size);
    unpacked += type === 2 ? ZSTD_BLOCK_BYTES : size;
  }
  return unpacked / offset;
}

async function sampleRatio({ bytes }: Layer, read: ReadPart): Promise<number | undefined> {
  const sample = await read(0, Math.min(bytes, SAMPLE_BYTES));
  if (!sample || sample.length < 4) return undefined;
  return sample.readUInt32LE() === ZSTD_MAGIC ? zstdRatio(sample) : gzipRatio(sample);
}

/**
 * A gzip stream ends with its unpacked size, modulo 4 GiB. Of a layer with many members, such as eStargz, that is only
 * the last one's. Where the trailer does not settle it, and for zstd, the start of the layer stands for the rest.
 */
export async function unpackedBytes(layer: Layer, read: ReadPart): Promise<number> {
  const { bytes, mediaType } = layer;
  if (!/gzip|zstd/.test(mediaType)) return bytes;
  const trailer = mediaType.includes('gzip') ? (await read(bytes - 4, 4))?.readUInt32LE() : undefined;
  // Compression adds less than this to what it cannot shrink.
  const least = bytes * 0.99;
  if (trailer && trailer >= least && bytes < MAY_WRAP_BYTES) return trailer;

  const ratio = (await sampleRatio(layer, read)) ?? USUAL_RATIO;
  const estimate = Math.round(bytes * Math.max(ratio, USUAL_RATIO));
  if (!trailer) return estimate;
  const likely = bytes * Math.min(ratio, HIGH_RATIO);
  const wraps = Math.max(Math.ceil((least - trailer) / GZIP_WRAP), Math.round((likely - trailer) / GZIP_WRAP));
  const unwrapped = trailer + wraps * GZIP_WRAP;
  return bytes >= MAY_WRAP_BYTES || unwrapped <= estimate * USUAL_RATIO ? unwrapped : estimate;
}
