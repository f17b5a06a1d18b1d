import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const MODULES = [
  'options/table',
  'options/argv',
  'options/values',
  'options/variables',
  'report/outputs',
  'report/report',
  'sources/readers/table',
  'status/conditions',
  'errors',
  'limits',
];

/** The tables of src/ and their readers, which Node 20 cannot import as TypeScript. */
export async function loadSource() {
  const { outputFiles } = await build({
    stdin: {
      resolveDir: fileURLToPath(new URL('../..', import.meta.url)),
      contents: MODULES.map((name) => `export * from './src/${name}.ts';`).join('\n'),
    },
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
  });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].text).toString('base64')}`);
}
