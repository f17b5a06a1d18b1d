// Builds dist/. With --check it changes nothing, and fails if dist/ is not what it would build.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const COMMANDS = ['cli.js', 'helm.js'];

/** What is used of each library that few runs need. bundle/optional.js exports the same names. */
const OPTIONAL = {
  'jsonpath-plus': ['JSONPath'],
  'openid-client': ['customFetch', 'discovery', 'refreshTokenGrant'],
  socks: ['SocksClient'],
  'socks-proxy-agent': ['SocksProxyAgent'],
  tinyglobby: ['glob'],
};

/** Leaves out what libraries import for features that are not used. Loading it would double the time of a skip. */
const trim = {
  name: 'trim',
  setup(bundler) {
    // Requests go through node:https, with the agent and credentials that the Kubernetes client sets up.
    bundler.onResolve({ filter: /^undici$|^\.\/gen\/index\.js$|^\.\/oidc-utils\.js$/ }, ({ path }) => ({
      path,
      namespace: 'unused',
    }));
    // These go in a file of their own, which is loaded on first use.
    bundler.onResolve({ filter: new RegExp(`^(${Object.keys(OPTIONAL).join('|')})$`) }, ({ path, importer }) =>
      /client-node|manifests\.ts$/.test(importer) ? { path, namespace: 'optional' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'optional' }, ({ path }) => ({
      contents: `module.exports = { ${OPTIONAL[path].map((name) => `get ${name}() { return require('./optional.js').${name}; }`)} };`,
    }));
    bundler.onResolve({ filter: /./, namespace: 'optional' }, ({ path }) => ({ path, external: true }));
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'module.exports = {};' }));
  },
};

function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
    const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
    if (!file) throw new Error(`${name} has no licence file`);
    return `${name} ${version} (${license})\n\n${readFileSync(join(root, folder, file), 'utf8')
      .replaceAll('\r', '')
      .trim()}\n`;
  });
  return notices.join(`\n${'-'.repeat(80)}\n\n`);
}

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['src/action.ts', 'src/post.ts', 'src/cli.ts', 'src/helm.ts', 'scripts/bundle/optional.js'],
  outdir: dist,
  entryNames: '[name]',
  bundle: true,
  platform: 'node',
  target: 'node20',
  // CommonJS starts faster, and loads no built-in module before it is used.
  format: 'cjs',
  // The glob library makes its own `require` from it.
  define: { 'import.meta.url': '__filename' },
  minify: true,
  lineLimit: 500,
  legalComments: 'none',
  metafile: true,
  write: false,
  // One YAML parser serves both us and the Kubernetes client.
  alias: { 'js-yaml': 'js-yaml' },
  plugins: [trim],
});

const used = Object.values(metafile.outputs).flatMap(({ inputs }) =>
  Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0),
);
const files = new Map([
  ...outputFiles.map(({ path, text }) => [
    basename(path),
    COMMANDS.includes(basename(path)) ? `#!/usr/bin/env node\n${text}` : text,
  ]),
  ['package.json', '{ "type": "commonjs" }\n'],
  ['licenses.txt', licences(used)],
]);

mkdirSync(dist, { recursive: true });
const present = readdirSync(dist);
const stale = [...new Set([...present, ...files.keys()])].filter(
  (name) => !present.includes(name) || readFileSync(join(dist, name), 'utf8') !== files.get(name),
);
if (!process.argv.includes('--check')) {
  for (const name of stale) {
    if (files.has(name))
      writeFileSync(join(dist, name), files.get(name), { mode: COMMANDS.includes(name) ? 0o755 : 0o644 });
    else rmSync(join(dist, name));
  }
} else if (stale.length > 0) {
  console.error(`dist/ is stale (${stale.join(', ')}). Run \`npm run bundle\` and commit the result.`);
  process.exitCode = 1;
}
