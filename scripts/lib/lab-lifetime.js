import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { lab, runLab } from './lab.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** Starts a lab that ends with this process at the latest. Takes the arguments of `lab up`; gives its `stop`. */
export async function startLab(...args) {
  // Checked before anything is arranged, so that somebody else's lab is never taken down.
  if (existsSync(lab.state)) {
    throw new Error(
      `Lab ${lab.id} is up already. Set LAB_ID (1-9) to use another, or run: LAB_ID=${lab.id} ${lab.script} down`,
    );
  }
  const exit = (signal) => process.exit(128 + constants.signals[signal]);
  const stop = () => {
    spawnSync(lab.script, ['down'], { stdio: 'inherit' });
    process.off('exit', stop);
    for (const signal of SIGNALS) process.off(signal, exit);
  };
  process.on('exit', stop);
  for (const signal of SIGNALS) process.on(signal, exit);
  try {
    await runLab('up', ...args);
  } catch (error) {
    stop();
    throw error;
  }
  return stop;
}
