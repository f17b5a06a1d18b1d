import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect } from 'vitest';
import { expectFailed, expectPulled, kubeconfig, lab, listen, test } from '../harness/index.js';

/** A plan reads the record, which is enough to show whom the product asks, and as whom. */
async function expectConnects(scene, options, how) {
  const run = await scene.cli({ mode: 'plan', images: scene.reference(), ...options }, how);
  expect(run).toMatchObject({ code: 0, report: { result: 'planned', changed: true } });
}

/** An HTTP proxy that opens tunnels to the lab's API server, and lists what it was asked for. */
async function httpProxy(scene) {
  const tunnels = [];
  const server = createServer().on('connect', ({ url }, client) => {
    tunnels.push(url);
    const upstream = connect(443, lab.control, () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(upstream).pipe(client);
    });
    upstream.on('error', () => client.destroy());
    client.on('error', () => upstream.destroy()).on('close', () => upstream.destroy());
  });
  return { url: `http://${(await listen(scene, server)).address}`, tunnels };
}

test('of several files in KUBECONFIG the first wins, and a missing one is passed over', async ({ scene }) => {
  const work = await scene.work();
  const first = scene.kubeconfig({ name: 'first', namespace: scene.namespace });
  const second = scene.kubeconfig({ name: 'second', user: { token: 'wrong' } });
  const env = { KUBECONFIG: [scene.path('missing'), first, second].join(':') };
  const unset = { kubeconfig: undefined, namespace: undefined };

  const refused = await scene.cli({ ...work.options, ...unset, context: 'second' }, { env });
  await expectFailed(scene, refused, work, 'forbidden');
  await expectPulled(scene, await scene.cli({ ...work.options, ...unset }, { env }), work);
});

test('reads a tokenFile', async ({ scene }) => {
  await expectConnects(scene, {
    kubeconfig: scene.kubeconfig({ user: { tokenFile: scene.file('token', `${scene.token}\n`) } }),
  });
});

test('an empty token is named as such, and nobody is told to grant anything', async ({ scene }) => {
  const work = await scene.work();

  const run = await scene.cli({ ...work.options, kubeconfig: scene.kubeconfig({ user: { token: '' } }) });

  expect((await expectFailed(scene, run, work, 'forbidden')).message).toMatch(/token is empty/);
  expect(run.output).not.toMatch(/grant|anonymous/);
});

test('impersonates a user and its groups', async ({ scene }) => {
  const work = await scene.work();
  const user = { token: scene.token, as: 'jane' };

  const run = await scene.cli({ ...work.options, kubeconfig: scene.kubeconfig({ user }) });

  await expectFailed(scene, run, work, 'forbidden');
  await expectConnects(scene, {
    kubeconfig: scene.kubeconfig({ user: { ...user, 'as-groups': ['visitors', 'system:masters'] } }),
  });
});

test('goes through HTTPS_PROXY, unless NO_PROXY covers the server', async ({ scene }) => {
  const { url, tunnels } = await httpProxy(scene);

  for (const NO_PROXY of [`other.test,${lab.control}`, `${lab.control}/24`]) {
    await expectConnects(scene, {}, { env: { HTTPS_PROXY: url, NO_PROXY } });
  }
  expect(tunnels).toEqual([]);

  await expectConnects(scene, {}, { env: { HTTPS_PROXY: url, NO_PROXY: 'other.test' } });
  expect(new Set(tunnels)).toEqual(new Set([`${lab.control}:443`]));
});

test("in a pod, uses the pod's account and namespace", async ({ scene }) => {
  const work = await scene.work();
  const account = '/var/run/secrets/kubernetes.io/serviceaccount';
  const files = {
    token: scene.token,
    namespace: scene.namespace,
    'ca.crt': readFileSync(join(lab.state, 'api.crt'), 'utf8'),
  };
  const copies = Object.entries(files).map(([name, content]) => `cp "${scene.file(name, content)}" ${account}/${name}`);
  // The files are mounted where only this one process sees them.
  const script = ['mount -t tmpfs none /var/run', `mkdir -p ${account}`, ...copies, 'exec "$@"'].join(' && ');
  const how = {
    wrap: ['unshare', '--mount', 'sh', '-c', script, 'sh'],
    env: { KUBERNETES_SERVICE_HOST: lab.control, KUBERNETES_SERVICE_PORT: '443' },
  };

  await expectPulled(
    scene,
    await scene.cli({ ...work.options, kubeconfig: undefined, namespace: undefined }, how),
    work,
  );
});

test.for(['utf8', 'base64'])(
  "takes the file's content as an input in %s, and masks its token",
  async (encoding, { scene }) => {
    const content = Buffer.from(JSON.stringify(kubeconfig({ user: { token: scene.token } }), null, 2)).toString(
      encoding,
    );

    const run = await scene.action({ mode: 'plan', images: scene.reference(), kubeconfig: content });

    expect(run).toMatchObject({ code: 0, outputs: { result: 'planned', changed: 'true' } });
    expect(run.stdout).toContain(`::add-mask::${scene.token}\n`);
    expect(run.output.replace(/^::add-mask::.*$/gm, '')).not.toContain(scene.token);
  },
);

test('with no kubeconfig, says so and does not try localhost', async ({ scene }) => {
  const work = await scene.work();

  // With no network at all, a fallback would show as cluster-unreachable and could reach nothing.
  const run = await scene.cli(
    { ...work.options, kubeconfig: undefined, 'api-wait': '1s' },
    { wrap: ['unshare', '--net'] },
  );

  expect((await expectFailed(scene, run, work, 'bad-input')).message).toMatch(/kubeconfig/i);
  expect(run.output).not.toMatch(/localhost|8080/);
});
