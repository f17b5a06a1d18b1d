// Says why helmfile failed without repeating its message, which may quote values and secrets that we never see.
import { Failure } from '../../../errors.ts';
import { quote, truncate } from '../../../format.ts';
import { isOutage, outageFailure } from '../../../helm/outage.ts';

const CHECK = 'check the file and helmfile-args';

/** The messages that hold only names, each with its fix. */
const KNOWN_ERRORS: readonly (readonly [RegExp, string])[] = [
  [/required env var `\w+` is not set/, 'set that variable for this step'],
  [/^unknown (?:shorthand )?flag: (?:--[\w-]+|'\w')/m, 'correct helmfile-args'],
  [/^flag needs an argument: (?:--[\w-]+|'\w')/m, 'correct helmfile-args'],
  [
    /no releases found that matches specified selector\(.*\) and environment\(.*\)/,
    'check --environment and --selector in helmfile-args',
  ],
  [/environment "[\w.-]+" is not defined/, 'check --environment in helmfile-args'],
  [/specified state file .* is not found|no state file found/, 'check the path in helmfile'],
  [/(?:values|secrets) file matching "[^"\n]*" does not exist/, CHECK],
  [/plugin [\w-]+ not installed/, 'install that Helm plugin first'],
  [/error determining helm version/, 'install Helm 3 or 4 on the PATH, or set helm-path'],
  [/"[\w.-]+": executable file not found/, 'install that program on the PATH'],
  [/Error: (?:path "[\w./-]+"|repo [\w./-]+) not found/, "check the release's chart"],
  [/chart "[\w.-]+" (?:(?:matching|version) [^\n]{1,60}? )?not found/, "check the release's chart and version"],
  [/is not a valid chart repository or cannot be reached/, 'check the address of the repository, and its login'],
  [/chart requires kubeVersion: [^\n]{1,100}/, 'give --kube-version in helmfile-args'],
  [/values don't meet the specifications of the schema/, "check the release's values"],
  [/map has no entry for key "[\w.-]+"/, 'check --environment in helmfile-args, and its values'],
  [/yaml: line \d+/, 'correct the syntax there'],
];

/** The last step that helmfile announced. It goes on after some failures, so this is a hint and no more. */
function lastStep(stderr: string): string | undefined {
  const steps = stderr.match(/^(?:Templating release=[\w.-]+|Adding repo [\w.-]+|Decrypting secret)/gm);
  return steps?.at(-1);
}

export function helmfileFailure(file: string, stderr: string): Failure {
  const known = KNOWN_ERRORS.find(([pattern]) => pattern.test(stderr));
  const [template] = /(?<![\w./-])[\w./-]+\/templates\/[\w./-]+:\d+/.exec(stderr) ?? [];
  const step = lastStep(stderr);
  const facts = [
    known ? known[0].exec(stderr)?.[0] : 'its message is hidden, as it may quote secrets',
    template && `it failed in ${template}`,
    step && `its last step was ${quote(step)}`,
  ];
  const message = `helmfile could not render ${quote(file)}`;
  const detail = truncate(facts.filter(Boolean).join('; '), 1000);
  if (isOutage(stderr)) return outageFailure(`${message}, as a chart repository is not answering`, detail);
  return new Failure({
    cause: 'bad-input',
    message,
    detail,
    fix: `${known?.[1] ?? CHECK}; \`helmfile template\` shows the whole message`,
  });
}
