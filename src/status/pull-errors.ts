// Classifies a container runtime's pull errors. A new wording is a pattern or a row here.
import type { ImageCause } from '../errors.ts';
import { truncate } from '../format.ts';

/** Whether an error ends the run: at once, once repeated or agreed with, after half a minute of it, or never. */
type Finality = 'certain' | 'if-confirmed' | 'if-persistent' | 'transient';

export interface PullError {
  /** `throttled` is the kubelet's own limit on pulls a second. */
  readonly cause: ImageCause | 'throttled' | 'helper-failed';
  readonly finality: Finality;
  readonly detail: string;
  readonly reason?: string | undefined;
  /** What is wrong with the image and the fix, where there is more to say than its cause does. */
  readonly words?: readonly [string, string] | undefined;
}

function anyOf(...signs: readonly RegExp[]): RegExp {
  return new RegExp(signs.map(({ source }) => source).join('|'), 'i');
}

/** An HTTP status as runtimes write it: `: 503 Service`, `registry 403 (Forbidden)`, `StatusCode: 400`. */
function httpStatus(codes: RegExp): RegExp {
  return new RegExp(
    String.raw`(?:^|[[(=]|(?:[:,]|status|code|registry|HTTP|error|got|returned) +)(?:${codes.source})\b(?![.:-]\w)`,
  );
}

export const DISK_FULL =
  /no space left on device|not enough space|disk quota exceeded|DiskPressure|low on resource: (?:ephemeral-storage|nodefs|imagefs|inodes)/i;

/** A runtime's own store is out of step, as when garbage collection overtakes a pull. Its "not found" is no registry's. */
export const IMAGE_STORE_ERROR =
  /(?:parent|extraction) snapshot |content digest|\blease |failed to (?:extract|commit|get image)|error unpacking|(?:image|layer) not known|no such image|layer does not exist/i;

export const LAYERS_DISCARDED = 'LayersDiscarded';

export const NEVER_PULL = /pull policy of Never/;

const SHORT_DOWNLOAD = /unexpected commit size|failed size validation|short read|unexpected EOF|blob size mismatch/i;

const DROPPED_FORMAT = /no longer supported|schema ?1\b.*(?:deprecated|disabled|removed)/i;

const CORRUPT_LAYER = anyOf(
  /unexpected (?:commit )?digest|wrong diff id/,
  /digest (?:did not match|does not match|mismatch)|(?:layer|image|manifest|config) verification failed/,
  /invalid tar header|gzip: invalid|flate: corrupt|crc32 mismatch|invalid checksum/,
);

const WRONG_PLATFORM = anyOf(
  /no match for platform|no matching manifest|no image found in (?:manifest list|image index)/,
  /cannot be used on this platform|does not (?:match|provide) the specified platform/,
);

const OUTAGE = anyOf(
  httpStatus(/408|429|5\d\d/),
  /too ?many ?requests|rate.?limit|(?:rate|quota|limit) exceeded|throttl|slow ?down/,
  /service unavailable|bad gateway|internal (?:server )?error|: try again|try again later|temporar/,
  /failed to do request|dial tcp|timeout|timed out|connection (?:reset|refused|closed)|broken pipe|\bEOF\b/,
  /context (?:canceled|deadline)|stream error|no such host|no route to host|is unreachable/,
);

const NOT_FOUND = anyOf(
  httpStatus(/404|410/),
  /not[ _]?found|(?:manifest|name|blob|tag)[ _](?:unknown|invalid)|unknown (?:manifest|blob|tag|repository)/,
  /does not exist(?! or may)|no such (?:manifest|tag|repository)|was deleted|short.name/,
);

const DENIED = anyOf(
  httpStatus(/4\d\d/),
  /unauthori[sz]ed|not authori[sz]ed|unauthenticated|forbidden|(?<!permission )denied|not (?:allowed|permitted) to/,
  /auth\w+ (?:failed|required)|no basic auth|insufficient.scope|(?:invalid|incorrect) (?:username|credentials|token)/,
  /(?:token|credentials?) (?:has |have |is )?expired|(?:not have|no) permission|payment required/,
  /image rejected|signature|not signed|\bpolicy\b|\bblocked\b|quarantine|precondition failed/,
);

/** Trying again will not get past these. */
const MISCONFIGURED =
  /x509: |HTTP response to HTTPS client|not look like a TLS handshake|schema ?1 |(?:unsupported|unexpected) (?:\w+ )?media ?type/i;

/**
 * The first that matches decides. A kubelet joins the errors of all the credentials that it tried, and a runtime those
 * of its mirrors, so one that may pass comes before one that will not.
 */
// biome-ignore format: a table
const PATTERNS: readonly (readonly [RegExp, PullError['cause'], Finality, PullError['words']?, string?])[] = [
  [/pull QPS exceeded/i, 'throttled', 'transient'],
  [DISK_FULL, 'disk-full', 'certain'],
  [NEVER_PULL, 'image-denied', 'certain', ["may not be pulled, as the puller's pods were given imagePullPolicy: Never", "exempt the puller's pods from the admission policy that sets it, or use another namespace"]],
  [DROPPED_FORMAT, 'wrong-platform', 'certain', ["is in a format that these nodes' runtime no longer reads", 'build or push it again with a current tool']],
  [SHORT_DOWNLOAD, 'registry-unavailable', 'transient'],
  [CORRUPT_LAYER, 'digest-mismatch', 'if-confirmed', ['arrives with a corrupt layer', 'clear it from any mirror or proxy between the nodes and the registry, or push it again']],
  [/error unpacking image.*from content store/s, 'registry-unavailable', 'certain', ['is on these nodes, but containerd has discarded the layers that it needs to unpack it for this runtime', 'delete the image there, or turn off discard_unpacked_layers'], LAYERS_DISCARDED],
  [IMAGE_STORE_ERROR, 'registry-unavailable', 'transient'],
  [WRONG_PLATFORM, 'wrong-platform', 'if-confirmed'],
  [MISCONFIGURED, 'registry-unavailable', 'if-confirmed'],
  // A misspelt registry and a name server's bad moment read the same.
  [/^(?!.*failed to copy).*no such host/s, 'registry-unavailable', 'if-persistent'],
  [OUTAGE, 'registry-unavailable', 'transient'],
  [/invalid reference format|couldn't parse image/i, 'image-not-found', 'certain'],
  [NOT_FOUND, 'image-not-found', 'if-confirmed'],
  [DENIED, 'image-denied', 'if-confirmed'],
];

/** Reads a container runtime's error. What is not known to be permanent is waited for. */
export function classifyPullError(message: string): PullError {
  // An image or its tag may well be called "unauthorized" or "timeout".
  const text = message.replace(/\\?"[^"\s]*"|[^\s[(]*\/\S*[^\s:]|(?<=reading manifest )\S+(?= in )/g, '');
  const [, cause = 'registry-unavailable', finality = 'transient', words, reason] =
    PATTERNS.find(([sign]) => sign.test(text)) ?? [];
  const detail = message
    .replace(
      /(?:Back-off pulling|Failed to pull|failed to pull and unpack) image "[^"]*": |ErrImagePull: |rpc error: code = \w+ desc = /g,
      '',
    )
    // A signed address is a credential.
    .replace(/(https?:\/\/[^\s?"]*)\?[^\s"]*(?<!:)/g, '$1');
  return { cause, finality, words, reason, detail: truncate(detail, 500) };
}

export function isPermanent(error: PullError | undefined): boolean {
  return error?.finality === 'certain' || error?.finality === 'if-confirmed';
}
