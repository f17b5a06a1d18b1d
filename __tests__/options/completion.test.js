import { describe, expect, test } from 'vitest';
import { isInstalled } from '../../scripts/lib/commands.js';
import { OPTIONS } from '../../src/options/table.ts';
import { useCommands } from '../command.js';
import { folder } from '../support.js';

const start = useCommands();

/** Each prints, one a line, what the real shell offers at the end of $LINE. */
const SHELLS = {
  bash: `source <($CLI completion bash)
    read -ra COMP_WORDS <<<"$LINE"; [[ $LINE == *' ' ]] && COMP_WORDS+=('')
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    _kube_prepull kube-prepull "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"; printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: `$CLI completion fish >script && fish --no-config -c 'source script; complete -C "$LINE"' | cut -f1`,
  // zsh completes only on a terminal, so the test types at one, and notes each match that is added.
  zsh: '$CLI completion zsh >script && zsh -f drive.zsh && sort -u found',
};
const ZSH_FILES = {
  'drive.zsh': `zmodload zsh/zpty; zpty shell zsh -f -i; zpty -w shell 'source ./setup.zsh'
    zpty -r shell out '*READY*'; zpty -w -n shell "$LINE"$'\\t'; zpty -r shell out '*FINISHED*'; zpty -d shell`,
  'setup.zsh': `autoload -U compinit; compinit -u -D; source ./script; : >found
    compadd() {
      if [[ \${@[1,(i)(-|--)]} != *-(O|A|D)\\ * ]]; then local -a got; builtin compadd -A got "$@"; print -l -- $got >>found; fi
      builtin compadd "$@"
    }
    finish() { print FINISHED }; comppostfuncs=(finish); print READY`,
};

describe.for(Object.keys(SHELLS))('%s', (shell) => {
  const shellTest = test.skipIf(!isInstalled(shell));
  async function offered(line) {
    const env = { LINE: `kube-prepull ${line}` };
    const { stdout, stderr } = await start(SHELLS[shell], { env, cwd: folder(ZSH_FILES) });
    expect(stderr).toBe('');
    return stdout.split('\n').filter(Boolean).sort();
  }

  shellTest.for([
    ['p', ['plan', 'pull']],
    ['plan --gate ', ['chart', 'checksum', 'nodes', 'off']],
    ['--no-f', ['--no-fail-on-error']],
    ['--no-w', ['--no-workload-namespaces']],
    ['--timeout ', []],
    ['completion ', ['bash', 'fish', 'zsh']],
  ])('completes "%s" with %j', async ([line, words]) => {
    expect(await offered(line)).toEqual(words);
  });

  shellTest('offers every option', async () => {
    expect(await offered('plan --')).toEqual(expect.arrayContaining([...OPTIONS.keys()].map((name) => `--${name}`)));
  });
});

test.for(['', 'powershell', 'bash zsh'])('completion "%s" is refused, and names the shells', async (words) => {
  expect(await start(`$CLI completion ${words}`)).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('bash, zsh or fish'),
  });
});
