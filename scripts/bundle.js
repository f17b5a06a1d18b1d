// Builds dist/. With --check it changes nothing, and fails if dist/ is not what it would build.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, transform } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const COMMANDS = ['cli.js', 'helm.js'];
/** A skip needs these and what they import. */
const CORE = ['src/modes/index.ts', 'src/run/execute.ts'];

const KUBERNETES_CLIENT = 'node_modules/@kubernetes/client-node/dist';

/**
 * Imports that are replaced, as loading them would double the time of a skip. One without `lazy` serves a feature
 * that we do not use, and becomes an empty module. One with it is needed by few runs: those names are loaded on first
 * use, from Node itself or else from optional.js, so bundle/optional.js must export them.
 */
const STUBS = [
  // Requests go through node:https, with the agent and credentials that the Kubernetes client sets up.
  { importer: `${KUBERNETES_CLIENT}/config.js`, path: 'undici' },
  { importer: `${KUBERNETES_CLIENT}/config.js`, path: './gen/index.js' },
  { importer: 'node_modules/@actions/core/lib/core.js', path: './oidc-utils.js' },
  { importer: `${KUBERNETES_CLIENT}/azure_auth.js`, path: 'jsonpath-plus', lazy: ['JSONPath'] },
  { importer: `${KUBERNETES_CLIENT}/gcp_auth.js`, path: 'jsonpath-plus', lazy: ['JSONPath'] },
  {
    importer: `${KUBERNETES_CLIENT}/oidc_auth.js`,
    path: 'openid-client',
    lazy: ['customFetch', 'discovery', 'refreshTokenGrant'],
  },
  { importer: `${KUBERNETES_CLIENT}/config.js`, path: 'socks', lazy: ['SocksClient'] },
  { importer: `${KUBERNETES_CLIENT}/config.js`, path: 'socks-proxy-agent', lazy: ['SocksProxyAgent'] },
  { importer: `${KUBERNETES_CLIENT}/azure_auth.js`, path: 'node:child_process', lazy: ['execSync'] },
  { importer: `${KUBERNETES_CLIENT}/gcp_auth.js`, path: 'node:child_process', lazy: ['execSync'] },
  // A kubeconfig is found by cluster/kubeconfig.ts, so the client never asks WSL for one.
  { importer: `${KUBERNETES_CLIENT}/config.js`, path: 'node:child_process' },
  // Credential plugins are run by cluster/exec-plugin.ts.
  { importer: `${KUBERNETES_CLIENT}/exec_auth.js`, path: 'node:child_process' },
  { importer: 'src/io/process.ts', path: 'node:child_process', lazy: ['spawn'] },
  { importer: 'src/io/stack-trace.ts', path: 'node:module', lazy: ['SourceMap'] },
  { importer: 'src/io/pipes.ts', path: 'node:tty', lazy: ['isatty', 'ReadStream'] },
];

const stubs = {
  name: 'stubs',
  setup(bundler) {
    const unmatched = new Set(STUBS);
    const filter = new RegExp(`^(${STUBS.map(({ path }) => path).join('|')})$`);
    bundler.onResolve({ filter }, ({ path, importer }) => {
      const stub = STUBS.find((one) => one.path === path && importer.endsWith(join('/', one.importer)));
      if (!stub) return undefined;
      unmatched.delete(stub);
      return { path: `${path} ${stub.lazy ?? ''}`, namespace: 'stub', pluginData: stub };
    });
    bundler.onLoad({ filter: /./, namespace: 'stub' }, ({ pluginData: { path, lazy = [] } }) => {
      const source = path.startsWith('node:') ? path : './optional.js';
      const getters = lazy.map((name) => `get ${name}() { return require('${source}').${name}; }`);
      return { contents: `module.exports = { ${getters.join(', ')} };` };
    });
    bundler.onResolve({ filter: /./, namespace: 'stub' }, ({ path }) => ({ path, external: true }));
    bundler.onEnd(() => ({
      errors: [...unmatched].map(({ importer, path }) => ({
        text: `${importer} no longer imports ${path}. Update STUBS in scripts/bundle.js.`,
      })),
    }));
  },
};

/**
 * esbuild makes a file for each set of entries that share some code, and a skip would read twenty. With everything
 * that is loaded late importing all that a skip needs, that is one file.
 */
const oneCore = {
  name: 'one core',
  setup(bundler) {
    const src = join(root, 'src');
    const sources = readdirSync(src, { recursive: true })
      .filter((path) => path.endsWith('.ts'))
      .map((path) => join(src, path));
    const loadedLate = sources.flatMap((file) =>
      [...readFileSync(file, 'utf8').matchAll(/\bimport\('(\.[^']+)'\)/g)].map(([, path]) => join(dirname(file), path)),
    );
    const entries = new Set([...loadedLate, join(src, 'post.ts')]);
    const core = CORE.map((path) => `import ${JSON.stringify(join(root, path))};`).join('');
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
      entries.has(path) ? { contents: readFileSync(path, 'utf8') + core, loader: 'ts' } : undefined,
    );
  },
};

/** A command starts with a line that names its interpreter, and each `;` moves a source map down one line. */
function withShebang(name, text) {
  if (COMMANDS.includes(name)) return `#!/usr/bin/env node\n${text}`;
  if (!COMMANDS.includes(basename(name, '.map'))) return text;
  const map = JSON.parse(text);
  return `${JSON.stringify({ ...map, mappings: `;${map.mappings}` })}\n`;
}

/** CommonJS starts faster, and loads no built-in module before it is used. Gives the file and its source map. */
async function toCommonJs({ path, text }) {
  const name = basename(path);
  const { code, map } = await transform(text, {
    sourcefile: name,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    supported: { 'dynamic-import': false },
    // Names are kept, for stack traces. Node reads a map only with --enable-source-maps; we do, to report a fault.
    minifyWhitespace: true,
    minifySyntax: true,
    sourcemap: 'external',
    sourcesContent: false,
    lineLimit: 500,
  });
  // esbuild exports through getters, which slow every call from one file to another. No export here ever changes.
  if (/\b__esm\b/.test(text))
    throw new Error(`${name} has a module that is initialised late, so its exports do change`);
  const plainExports = 'module.exports = { __esModule: true, ...module.exports };\n';
  return [
    [name, withShebang(name, `${code}${plainExports}//# sourceMappingURL=${name}.map\n`)],
    [`${name}.map`, withShebang(`${name}.map`, map)],
  ];
}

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
  // What src/ loads with import() goes in files of its own, which a skip never reads. Only ES modules can be split.
  format: 'esm',
  splitting: true,
  chunkNames: '[name]-[hash]',
  // The glob library makes its own `require` from it.
  define: { 'import.meta.url': '__filename' },
  sourcemap: 'inline',
  sourcesContent: false,
  legalComments: 'none',
  metafile: true,
  write: false,
  // One YAML parser serves both us and the Kubernetes client.
  alias: { 'js-yaml': 'js-yaml' },
  plugins: [stubs, oneCore],
});

const used = Object.values(metafile.outputs).flatMap(({ inputs }) =>
  Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0),
);
const files = new Map([
  ...(await Promise.all(outputFiles.map(toCommonJs))).flat(),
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
