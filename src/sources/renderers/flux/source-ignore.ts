// Tells which files Flux leaves out of a source, by its `ignore` and its .sourceignore files.
import { join, relative, sep } from 'node:path';
import { matchesPath } from '../../../globs.ts';
import { findInside } from '../../confine.ts';
import { readText } from '../../kustomize/file.ts';

/** What Flux leaves out of a source that has no `ignore` of its own. */
const IGNORED_BY_DEFAULT = `.github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml
  codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml`.replace(/\s+/g, '\n');

interface Rule {
  readonly ignores: boolean;
  /** For the files that it names, and those in the folders that it names. */
  readonly glob: string;
}

function parse(text: string): Rule[] {
  const lines = text.split('\n').map((line) => line.trimEnd());
  return lines
    .filter((line) => /^[^#]/.test(line))
    .map((line) => {
      const name = line.replace(/^!|\/$/g, '');
      const fromTop = name.includes('/') ? name.replace(/^\//, '') : `**/${name}`;
      return { ignores: !line.startsWith('!'), glob: `${fromTop}${line.endsWith('/') ? '/*' : ''}/**` };
    });
}

/** Unlike Git, Flux lets a later rule bring back a file whose folder is ignored. So each rule is matched alone. */
function verdictOf(rules: readonly Rule[], parts: readonly string[]): boolean | undefined {
  return rules.findLast(({ glob }) => matchesPath(glob, parts.join('/')))?.ignores;
}

/** `ownRules` is the source's `spec.ignore`. */
export function ignoreRules(root: string, ownRules: string | undefined): (path: string) => boolean {
  const byFolder = new Map<string, Rule[]>();
  const rulesIn = (folder: string): Rule[] => {
    const known = byFolder.get(folder);
    if (known) return known;
    const file = findInside(root, folder, '.sourceignore');
    const rules = file ? parse(readText(file)) : [];
    byFolder.set(folder, rules);
    return rules;
  };
  const [defaults, own] = [parse(ownRules === undefined ? IGNORED_BY_DEFAULT : ''), parse(ownRules ?? '')];
  return (path) => {
    const parts = relative(root, path).split(sep);
    const byFiles = parts.map((_, depth) =>
      verdictOf(rulesIn(join(root, ...parts.slice(0, depth))), parts.slice(depth)),
    );
    const verdicts = [verdictOf(defaults, parts), ...byFiles, verdictOf(own, parts)];
    return verdicts.findLast((verdict) => verdict !== undefined) ?? false;
  };
}
