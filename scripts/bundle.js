// Builds dist/. With --check it changes nothing, and fails if dist/ is not what it would build.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, transform } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const ENTRIES = ['src/action.ts', 'src/post.ts', 'src/cli.ts', 'src/helm.ts', 'scripts/bundle/optional.js'];
const COMMANDS = ['cli.js', 'helm.js'];
/** A skip needs these and what they import. */
const CORE = ['src/modes/index.ts', 'src/run/execute.ts', 'src/report/terminal.ts'];
const CORE_IMPORTS = CORE.map((path) => `import ${JSON.stringify(join(root, path))};`).join('');

/**
 * What a skip does not call. Each becomes a file of its own, which the core reads when it first uses an export. So the
 * core's top level must use none. A package that src/ loads with import() belongs here too, or it splits the core.
 */
const DEFERRED = [
  '@actions/exec',
  'hpagent',
  'tinyglobby',
  'src/cluster/exec-plugin.ts',
  'src/cluster/nodes.ts',
  'src/gate/retry.ts',
  'src/registry/credentials.ts',
  'src/registry/resolver.ts',
  'src/report/admission.ts',
  'src/sources/pod.ts',
  'src/sources/workspace.ts',
  'src/status/kept-out.ts',
  'src/status/presence.ts',
  'src/yaml/json-path.ts',
];

const KUBERNETES_CLIENT = 'node_modules/@kubernetes/client-node/dist';

/**
 * Imports that are replaced, as loading them would double the time of a skip. One without `lazy` serves a feature
 * that we do not use, and becomes an empty module. One with it is needed by few runs: those names are loaded on first
 * use from optional.js, so bundle/optional.js must export them.
 */
const STUBS = [
  // Requests go through node:https, with the agent and credentials that the Kubernetes client sets up.
  { importer: `${KUBERNETES_CLIENT}/config.js`, path: 'undici' },
  { importer: `${KUBERNETES_CLIENT}/config.js`, path: './gen/index.js' },
  { importer: 'node_modules/@actions/core/lib/core.js', path: './oidc-utils.js' },
  { importer: 'node_modules/@actions/core/lib/platform.js', path: '@actions/exec' },
  { importer: `${KUBERNETES_CLIENT}/azure_auth.js`, path: 'jsonpath-plus', lazy: ['JSONPath'] },
  { importer: `${KUBERNETES_CLIENT}/gcp_auth.js`, path: 'jsonpath-plus', lazy: ['JSONPath'] },
  {
    importer: `${KUBERNETES_CLIENT}/oidc_auth.js`,
    path: 'openid-client',
    lazy: ['customFetch', 'discovery', 'refreshTokenGrant'],
  },
  { importer: `${KUBERNETES_CLIENT}/config.js`, path: 'socks', lazy: ['SocksClient'] },
  { importer: `${KUBERNETES_CLIENT}/config.js`, path: 'socks-proxy-agent', lazy: ['SocksProxyAgent'] },
  // Credential plugins are run by cluster/exec-plugin.ts.
  { importer: `${KUBERNETES_CLIENT}/exec_auth.js`, path: 'node:child_process' },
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
    bundler.onLoad({ filter: /./, namespace: 'stub' }, ({ pluginData: { lazy = [] } }) => {
      const getters = lazy.map((name) => `get ${name}() { return require('./optional.js').${name}; }`);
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

/** Such as `registry-resolver`. */
const fileNameOf = (path) => path.replace(/^src\/|^@|\.[jt]s$/g, '').replaceAll('/', '-');

const deferred = {
  name: 'deferred',
  setup(bundler) {
    bundler.onResolve({ filter: /^deferred:/ }, ({ path }) => ({ path: path.split(':')[1], namespace: 'deferred' }));
    bundler.onLoad({ filter: /./, namespace: 'deferred' }, ({ path }) => ({
      contents: `export * from '${path.replace(/^src/, './src')}';${CORE_IMPORTS}`,
      resolveDir: root,
    }));
    bundler.onResolve({ filter: /./, namespace: 'file' }, ({ path, resolveDir }) => {
      const isImported = (one) => one === path || (path.startsWith('.') && join(root, one) === join(resolveDir, path));
      const found = DEFERRED.find(isImported);
      return found && { path: `./${fileNameOf(found)}.js`, external: true };
    });
  },
};

/** js-yaml's own entry cannot be had without its writer, which is a third of it and serves only mode rbac. */
const yamlReader = {
  name: 'YAML reader',
  setup(bundler) {
    bundler.onResolve({ filter: /^js-yaml$/ }, ({ importer }) =>
      importer === join(root, 'src/yaml/documents.ts') || importer.includes(join(KUBERNETES_CLIENT))
        ? { path: join(root, 'scripts/bundle/yaml-reader.js') }
        : undefined,
    );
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
    const entries = new Set([...loadedLate, ...ENTRIES.map((path) => join(root, path))]);
    bundler.onLoad({ filter: /\.[jt]s$/ }, ({ path }) =>
      entries.has(path) ? { contents: readFileSync(path, 'utf8') + CORE_IMPORTS, loader: 'ts' } : undefined,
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

/**
 * Has each import that matches loaded when one of its exports is first read. For `import * as name`, esbuild makes an
 * object with the module's prototype, so that leads to the exports too. Later calls of `require` get the module itself:
 * they come from libraries in CommonJS, which may copy it or extend it.
 */
const lazyImports = (pattern) => ({
  banner: `let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !${pattern}.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);`,
  footer: '__isImporting = false;',
});

/** esbuild would export through getters, which take time to define and slow every call from one file to another. */
function withPlainExports(name, text) {
  if (/\b__esm\b/.test(text))
    throw new Error(`${name} has a module that is initialised late, so its exports do change`);
  return text.replace(
    /^export \{([^}]*)\};$/m,
    (_, names) => `module.exports = { __esModule: true, ${names.replace(/(\S+) as ([\w$]+)/g, '$2: $1')} };`,
  );
}

/** CommonJS starts faster, and lets a module be loaded at the moment of its use. Gives the file and its source map. */
async function toCommonJs({ path, text }) {
  const name = basename(path);
  const isCore = CORE[0] in metafile.outputs[`dist/${name}`].inputs;
  const { code, map } = await transform(withPlainExports(name, text), {
    // Beyond the core, these take 15 ms to load, and plain manifests need none of them.
    ...lazyImports(isCore ? /./ : /^node:(?:child_process|crypto|zlib)$/),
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
  return [
    [name, withShebang(name, `${code}//# sourceMappingURL=${name}.map\n`)],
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
  entryPoints: [...ENTRIES, ...DEFERRED.map((path) => ({ in: `deferred:${path}`, out: fileNameOf(path) }))],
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
  plugins: [stubs, deferred, yamlReader, oneCore],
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
