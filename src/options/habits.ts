// Advice for a word on the command line that is no flag or mode of ours, and is a habit from kubectl or Helm.

function byWord(rows: readonly (readonly [words: string, advice: string])[]): ReadonlyMap<string, string> {
  return new Map(rows.flatMap(([words, advice]) => words.split(' ').map((word) => [word, advice] as const)));
}

/** By the flag's name without its dashes. */
export const FLAG_HABITS = byWord([
  ['dry-run', 'use mode plan, which changes nothing'],
  ['v V verbose debug', 'drop it; --report - prints all that a run found, and --version alone prints the version'],
  ['o output', 'write --report - to print the report as JSON'],
  ['file filename k kustomize', 'write --manifests PATH, which also builds kustomizations'],
  ['R recursive', 'drop it; --manifests reads folders at any depth'],
  ['l selector', 'write --node-selector SELECTOR to choose nodes'],
  ['node nodes', 'write --node-selector kubernetes.io/hostname=NAME'],
  ['A all-namespaces', 'drop it; the objects of every namespace are read'],
  ['kube-context', 'write --context NAME'],
  ['server token user cluster as', 'put it in a kubeconfig, and choose that with --kubeconfig or --context'],
  ['repo', 'write --chart-repo URL'],
  ['version', 'write --chart-version VERSION for a chart, or --version alone for that of kube-prepull'],
  [
    'set-file set-json set-literal post-renderer devel kube-version api-versions',
    'give it to Helm through --helm-args',
  ],
  ['wait', 'drop it; a pull always waits, for at most --timeout'],
  ['force', 'write --gate off to pull although nothing has changed'],
]);

const MODE_HABITS = byWord([
  ['apply install upgrade', 'use mode pull'],
  ['diff template', 'use mode plan'],
  ['get describe list', 'use mode status'],
  ['delete uninstall', 'use mode remove'],
  ['version', 'write --version'],
]);

/** For a word that is given with no flag before it, and is not a mode. */
export function adviceForBareWord(word: string): string | undefined {
  if (/^[./~-]|\/$|\*|\.(?:ya?ml|json)$/.test(word)) return `write --manifests ${word}`;
  if (/^[\w./:-]+(?::[\w.-]+|@sha256:\w+)$/.test(word)) return `write --images ${word}`;
  if (/^[\w./-]+\/[\w.-]+$/.test(word))
    return `write --manifests ${word} for a folder, or --images ${word} for an image`;
  return MODE_HABITS.get(word);
}
