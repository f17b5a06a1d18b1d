// npm run set-repository -- OWNER/REPO: names the GitHub repository in package.json, the manual and the examples.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './lib/commands.js';
import { REPOSITORY } from './lib/repository.js';

const [wanted = '', ...rest] = process.argv.slice(2);
if (!/^[a-z\d][a-z\d-]*\/[\w.-]+$/i.test(wanted) || wanted.endsWith('.git') || rest.length > 0) {
  console.error('Usage: npm run set-repository -- OWNER/REPO, as in acme/kube-prepull');
  process.exit(2);
}

const whole = new RegExp(String.raw`(?<![\w-])${REPOSITORY.replaceAll('.', '\\.')}(?![\w-])`, 'g');
const search = [
  'grep',
  '-z',
  '--files-with-matches',
  '--fixed-strings',
  REPOSITORY,
  '--',
  ':(exclude)dist',
  ':(exclude)__tests__',
];
for (const name of execFileSync('git', search, { cwd: ROOT, encoding: 'utf8' }).split('\0').filter(Boolean)) {
  const path = join(ROOT, name);
  writeFileSync(path, readFileSync(path, 'utf8').replace(whole, wanted));
  console.log(name);
}
