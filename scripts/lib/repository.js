// The project's repository on GitHub and its major tag, as package.json gives them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './commands.js';

const { repository, version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

export const REPOSITORY = /github\.com\/(.+)\.git$/.exec(repository.url)[1];
export const MAJOR_TAG = `v${version.split('.')[0]}`;
