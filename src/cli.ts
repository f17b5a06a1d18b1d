// The `kube-prepull` command.
import { messageOf } from './errors.ts';
import { StandardOutput } from './io/output.ts';
import { MODE_TABLE } from './modes/index.ts';
import { readArguments } from './options/argv.ts';
import { readSettings } from './options/settings.ts';
import { terminalReporter } from './report/terminal.ts';
import { execute } from './run/execute.ts';
import { VERSION } from './version.ts';

async function printOnly(output: StandardOutput, text: string): Promise<number> {
  try {
    output.write(text);
    await output.flush();
    return 0;
  } catch (error) {
    process.stderr.write(`error: ${messageOf(error)}\n`);
    return 2;
  }
}

async function printCompletion(output: StandardOutput, shell: string): Promise<number> {
  const { completionScript } = await import('./options/completion.ts');
  const script = completionScript(shell);
  if (script) return printOnly(output, script);
  process.stderr.write('error: completion needs the name of one shell\n  fix: write completion bash, zsh or fish\n');
  return 2;
}

async function main(argv: readonly string[]): Promise<number> {
  // A reader that leaves early, such as `head`, must not stop the run before it has cleaned up.
  process.stderr.on('error', () => {});
  const output = new StandardOutput(process.stdout);
  if (argv[0] === 'help' || argv.includes('--help') || argv.includes('-h')) {
    const { helpText } = await import('./options/help.ts');
    return printOnly(output, helpText(readArguments(argv.slice(argv[0] === 'help' ? 1 : 0)).given.get('mode')?.[0]));
  }
  if (argv[0] === 'completion') return printCompletion(output, argv.slice(1).join(' '));
  if (argv.length === 1 && argv[0] === '--version') return printOnly(output, `${VERSION}\n`);

  const { given, mistake } = readArguments(argv);
  const reportPath = given
    .get('report')
    ?.map((path) => path.trim())
    .filter(Boolean)
    .at(-1);
  const { exitCode } = await execute(MODE_TABLE, {
    settings: () => readSettings(given, mistake),
    given,
    reportPath,
    reporter: terminalReporter(process.stderr, reportPath === '-' ? process.stderr : output, process.env),
    output,
  });
  return exitCode;
}

void main(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
