// Writes every file that repeats the option table. With --check it changes nothing, and fails if one is stale.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { actionFile } from './generate/action.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const FILES = { 'action.yml': actionFile };

const { outputFiles } = await build({
  stdin: {
    resolveDir: root,
    contents: ['options/table', 'options/variables', 'report/outputs', 'base/problem', 'base/limits']
      .map((name) => `export * from './src/${name}.ts';`)
      .join('\n'),
  },
  bundle: true,
  platform: 'node',
  format: 'esm',
  write: false,
});
const source = await import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].text).toString('base64')}`);

for (const [name, make] of Object.entries(FILES)) {
  const [path, text] = [join(root, name), make(source)];
  if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
  if (process.argv.includes('--check')) {
    console.error(`${name} is stale. Run \`npm run generate\` and commit the result.`);
    process.exitCode = 1;
  } else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
