// Reads options from the environment: the action's inputs, and the Helm stand-in's variables.
import leven from 'leven';
import { badInput } from '../errors.ts';
import { nearChoice } from '../format.ts';
import { type GivenOptions, unknownOption } from './settings.ts';
import { OPTIONS } from './table.ts';

function readPrefixed(env: NodeJS.ProcessEnv, prefix: string): { given: Map<string, string[]>; unknown: string[] } {
  const given = new Map<string, string[]>();
  for (const [key, value] of Object.entries(env)) {
    if (key.startsWith(prefix) && value) given.set(key.slice(prefix.length).toLowerCase(), [value]);
  }
  return { given, unknown: [...given.keys()].filter((name) => !OPTIONS.has(name)) };
}

/** Shorter names are one letter away from too many words: date from gate, node and code from mode. */
const MIN_CHECKED_LENGTH = 6;

/** Words that are one letter from an option, and as likely to be another action's input. */
const ORDINARY_WORDS = new Set(
  `content contexts excluded excludes image included includes manifest namespaces released releases reports
  timeouts value workload`.split(/\s+/),
);

/** An option's name with underscores for its dashes, with one letter wrong, or with two letters swapped. */
function isMistypedOption(input: string): boolean {
  const name = input.replaceAll('_', '-');
  const option = nearChoice(name, [...OPTIONS.keys()]) ?? '';
  if (option.length < MIN_CHECKED_LENGTH || ORDINARY_WORDS.has(name)) return false;
  const letters = (word: string) => [...word].sort().join('');
  const distance = leven(name, option);
  return distance <= 1 || (distance === 2 && letters(name) === letters(option));
}

/**
 * An action's inputs. The runner passes on names that action.yml lacks, but so may the job's environment or an
 * enclosing action, so only a name that can hardly be anything but a typo is refused. The runner warns of the others.
 */
export function readInputs(env: NodeJS.ProcessEnv): GivenOptions {
  const { given, unknown } = readPrefixed(env, 'INPUT_');
  const typo = unknown.find(isMistypedOption);
  if (typo !== undefined) return { given, mistake: unknownOption(typo, String) };
  // The runner sets every input, so only action.yml's default tells one that is left out from a secret that is missing.
  const kubeconfig = env.INPUT_KUBECONFIG?.trim();
  if (kubeconfig === 'auto') given.delete('kubeconfig');
  const needsNoCluster = /true/i.test(env.INPUT_OFFLINE ?? '') || /rbac/i.test(env.INPUT_MODE ?? '');
  if (kubeconfig !== '' || needsNoCluster) return { given, mistake: undefined };
  const fix = "check the secret's name, and that this job may read it; for the runner's own kubeconfig, write auto";
  return { given, mistake: badInput('kubeconfig is given, but empty', fix) };
}

export function variableFor(name: string): string {
  return `KUBE_PREPULL_${name.toUpperCase().replaceAll('-', '_')}`;
}

/** The options of the Helm stand-in. */
export function readVariables(env: NodeJS.ProcessEnv): GivenOptions {
  const dashed = Object.entries(env).map(([key, value]) => [key.replaceAll('_', '-'), value]);
  const { given, unknown } = readPrefixed(Object.fromEntries(dashed), 'KUBE-PREPULL-');
  return { given, mistake: unknown[0] === undefined ? undefined : unknownOption(unknown[0], variableFor) };
}
