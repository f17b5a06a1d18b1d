import { dump } from 'js-yaml';

export const NOTICE = 'Generated from src/options/table.ts by `npm run generate`.';

/** An empty input is unset, and the table supplies the default. Only an empty kubeconfig is refused. */
export function describeInput({ kind, help, fallback }) {
  return [help, kind === 'list' && 'One a line.', fallback && `Default: ${fallback}.`].filter(Boolean).join(' ');
}

export function mapValues(entries, make) {
  return Object.fromEntries([...entries].map(([name, value]) => [name, make(value, name)]));
}

export function actionFile({ OPTIONS, OUTPUTS }) {
  const action = {
    name: 'kube-prepull',
    description: "Pulls a deploy's images onto the Kubernetes nodes that will run them, unless they have not changed.",
    branding: { icon: 'download-cloud', color: 'blue' },
    inputs: mapValues(OPTIONS, (option, name) => ({
      description: describeInput(option),
      ...(name === 'kubeconfig' && { default: 'auto' }),
    })),
    outputs: mapValues(Object.entries(OUTPUTS), ({ help }) => ({ description: help })),
    runs: { using: 'node24', main: 'dist/action.js', post: 'dist/post.js' },
  };
  return `# ${NOTICE}\n${dump(action, { lineWidth: 116 })}`;
}
