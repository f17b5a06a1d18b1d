// Problems, their causes, and the error that carries them to the user.

/** What follows from a cause. */
interface Traits {
  /** The run fails with exit code 2, whatever `fail-on-error` says. */
  readonly isUserError?: true;
  /** The deletion of a namespace brings it about, as with that go its pullers, its Roles and its ServiceAccounts. */
  readonly mayFollowDeletion?: true;
  /**
   * Whether a failed update of continuous pullers is undone: `always` even if it made the first ones, and `never` where
   * that cannot be done, or would undo what someone else meant.
   */
  readonly undo?: 'always' | 'never';
  /** The API server is not waited for again. */
  readonly isOutage?: true;
}

const TABLE = {
  'bad-input': { isUserError: true, mayFollowDeletion: true },
  'image-not-found': {},
  'image-denied': {},
  'wrong-platform': {},
  'digest-mismatch': {},
  'registry-unavailable': {},
  'disk-full': { undo: 'always' },
  'pods-rejected': { mayFollowDeletion: true },
  'helper-failed': { undo: 'always' },
  'puller-deleted': { mayFollowDeletion: true, undo: 'never' },
  'namespace-deleted': { undo: 'never' },
  'record-failed': {},
  'no-nodes': { mayFollowDeletion: true },
  forbidden: { mayFollowDeletion: true },
  'cluster-unreachable': { undo: 'never', isOutage: true },
  'job-failed': {},
  timeout: {},
  interrupted: {},
  unexpected: {},
} satisfies Record<string, Traits>;

export type Cause = keyof typeof TABLE;

export const TRAITS: Readonly<Record<Cause, Traits>> = TABLE;

export const CAUSES = Object.keys(TABLE) as Cause[];

export interface Problem {
  readonly cause: Cause;
  /** Which kind of its cause it is, for code to branch on: the name of a waiting rule, or `QuotaExceeded`. */
  readonly reason?: string | undefined;
  readonly message: string;
  readonly fix: string;
  readonly image?: string;
  readonly nodes?: readonly string[];
  /** Where the image was found. */
  readonly from?: readonly string[];
  /** The words of the registry, kubelet or server. */
  readonly detail?: string;
}

/** The one error that is meant for users: it says what is wrong and how to fix it. */
export class Failure extends Error {
  readonly problems: readonly Problem[];

  constructor(...problems: readonly Problem[]) {
    super(problems[0]?.message);
    this.problems = problems;
  }
}

export function badInput(message: string, fix: string): Failure {
  return new Failure({ cause: 'bad-input', message, fix });
}

export function messageOf(error: unknown): string {
  // A connection tried on several addresses fails with an AggregateError that has no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

const IMAGE_ERRORS = {
  'image-not-found': [
    'does not exist',
    'check the name and tag; if the image is private, add its secret to image-pull-secrets',
  ],
  'image-denied': [
    'is refused by its registry',
    'check the name, and add a secret with working credentials to image-pull-secrets',
  ],
  'wrong-platform': [
    "is not built for these nodes' platform",
    'build it for them, or keep it off them with a selector on kubernetes.io/arch',
  ],
  'digest-mismatch': [
    'is not what its registry says that it is',
    'run again if the tag moved meanwhile; else refresh the mirror that the nodes use',
  ],
  'registry-unavailable': [
    'cannot be had from its registry',
    'check its name, and that it is up, reachable from the nodes, trusted by them and within its rate limit',
  ],
  'disk-full': ['does not fit on the disk', 'free or enlarge the disk, or leave images out with exclude'],
} as const;

export type ImageCause = keyof typeof IMAGE_ERRORS;

/** The same words for a trouble, whether a registry or a kubelet told of it. */
export function imageProblem(
  cause: ImageCause,
  { ref, from }: { readonly ref: string; readonly from: readonly string[] },
  nodes: readonly string[],
  detail: string,
): Problem {
  const [what, fix] = IMAGE_ERRORS[cause];
  return { cause, image: ref, from, nodes, message: `${ref} ${what}`, detail, fix };
}

/** For `catch`: a failure becomes the result, for a caller that may try again. */
export function returnFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}
