// Reads and decodes input files, pipes and standard input, up to the size limit.
import { readFileSync, type Stats, statSync } from 'node:fs';
import { addAbortSignal, type Readable } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { getStreamAsBuffer, MaxBufferError } from 'get-stream';
import { badInput, Failure, messageOf } from '../errors.ts';
import { quote } from '../format.ts';
import { LIMITS } from '../limits.ts';
import { abortable } from './cancellation.ts';
import { openPipe } from './pipes.ts';

/** UTF-8, or UTF-16 with a byte order mark, as PowerShell writes it. */
export function decode(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

export function inputTooLarge(what: string): Failure {
  return badInput(`${what} is past the limit of ${LIMITS.inputBytes >> 20} MiB`, 'give only what this deploy uses');
}

/** The system's own words for a failed call, such as "no space left on device", without its code and path. */
export function systemReason(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}

/** Undefined for whatever cannot be reached. */
export function tryStat(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** A pipe gives its content once, and a run may need it again: to sign in anew, or to plan at another commit. */
const pipeContents = new Map<string, Promise<Buffer>>();

async function readBytes(path: string, what: string, signal: AbortSignal): Promise<Buffer> {
  const known = pipeContents.get(path);
  if (known) return abortable(known, signal);
  const stats = path === '-' || path === '/dev/stdin' ? undefined : statSync(path);
  if (stats && stats.size > LIMITS.inputBytes) throw inputTooLarge(what);
  if (stats?.isFile() || stats?.isDirectory()) return readFileSync(path);
  if (path === '-' && process.stdin.isTTY) throw badInput(`${what} is a terminal`, 'pipe the input in, or name a file');
  const stream: Readable = stats ? openPipe(path, stats) : process.stdin;
  const content = getStreamAsBuffer(addAbortSignal(signal, stream), { maxBuffer: LIMITS.inputBytes });
  pipeContents.set(path, content);
  return content;
}

/** More time does not help a run that waits for a pipe which nobody closes, so its timeout names the pipe. */
function whileReading(reason: unknown, what: string): unknown {
  const problem = reason instanceof Failure ? reason.problems[0] : undefined;
  if (problem?.cause !== 'timeout') return reason;
  const fix = 'check that a program writes to it and then closes it, or name a file';
  return new Failure({ ...problem, detail: `${what} is a pipe that has not ended`, fix });
}

/** Reads a file, a pipe, or standard input for `-`. Errors name the option that gave the path. */
export async function readInput(path: string, option: string, signal: AbortSignal): Promise<Buffer> {
  const what = `${option}: ${path === '-' ? 'standard input' : quote(path)}`;
  signal.throwIfAborted();
  try {
    return await readBytes(path, what, signal);
  } catch (error) {
    if (signal.aborted) throw whileReading(signal.reason, what);
    if (error instanceof Failure) throw error;
    if (error instanceof MaxBufferError) throw inputTooLarge(what);
    const fix = `check the path, which starts from ${process.cwd()}`;
    throw badInput(`${what} cannot be read: ${systemReason(error)}`, fix);
  }
}
