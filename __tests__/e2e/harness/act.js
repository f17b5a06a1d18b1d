import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { lab } from '../../../scripts/lib/lab.js';
import { ROOT } from './names.js';

const OFFLINE = [
  ...['--platform', 'ubuntu-latest=-self-hosted', '--action-offline-mode', '--no-cache-server'],
  ...['--artifact-server-addr', '127.0.0.1', '--cache-server-addr', '127.0.0.1'],
];

/**
 * Runs one job of these steps under real act, on Node 24, in a checkout that has the action and no node_modules.
 * act runs where only the lab can be reached.
 */
export async function runWorkflow(scene, steps) {
  const checkout = scene.path('checkout');
  mkdirSync(join(checkout, '.github/workflows'), { recursive: true });
  for (const name of ['action.yml', 'package.json', 'dist'])
    cpSync(join(ROOT, name), join(checkout, name), { recursive: true });
  const job = { 'runs-on': 'ubuntu-latest', steps: [{ uses: 'actions/checkout@v5' }, ...steps] };
  writeFileSync(
    join(checkout, '.github/workflows/deploy.yml'),
    dump({ on: 'push', jobs: { deploy: job } }, { noRefs: true }),
  );
  // Outside a repository act fills its log with complaints.
  const git = (...args) =>
    scene.spawn(['git', '-c', 'user.name=lab', '-c', 'user.email=lab@lab.test', ...args], { cwd: checkout }).done;
  await git('init');
  await git('commit', '--allow-empty', '--message', 'Start');

  const env = { PATH: dirname(lab.node24) + delimiter + process.env.PATH, ACT_DISABLE_VERSION_CHECK: '1' };
  return scene.spawn(['nsenter', `--net=${lab.network}`, 'act', 'push', ...OFFLINE], { cwd: checkout, env }).done;
}
