import { dump } from 'js-yaml';
import { describeInput, mapValues, NOTICE } from './action.js';

const HELM_VERSION = 'v4.2.0';
/** The commit of its tag v5.1.0. */
const CHECKOUT = 'actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09';
/** Hidden, so that `manifests: .` does not read it. */
const ACTION_FOLDER = '.kube-prepull';

/** The inputs that the workflow has and the action has not. */
export const WORKFLOW_INPUTS = {
  'runs-on': 'A runner label, or a JSON array of labels. Default: ubuntu-latest.',
  environment: 'The deployment environment of the job.',
  'helm-version': `The Helm to install. Default: the runner's own, else ${HELM_VERSION}.`,
  'action-source':
    'OWNER/REPO@REF of this workflow, for runners that do not tell it, such as act. Ignored by those that do.',
};

/** With `secrets: inherit` these are the names of stored secrets, which cannot have a dash. */
export const WORKFLOW_SECRETS = {
  kubeconfig: "A kubeconfig's content, plain or base64.",
  secret_values: 'Helm values as YAML, read after those of values.',
  action_token: "A token that can read this workflow's repository, if that is private and not the caller's.",
};

// These steps are scripts and not actions, since act downloads every action that a job names, even a skipped one.
const FETCH_ACTION = `rm -rf ${ACTION_FOLDER} && mkdir ${ACTION_FOLDER}
if [[ $REPOSITORY && $COMMIT ]]; then SOURCE=$REPOSITORY@$COMMIT; fi
if [[ $SOURCE ]]; then
  clone=$(mktemp -d "$RUNNER_TEMP/action-XXXXXX")
  git init --quiet --bare "$clone"
  sign_in="!f() { echo username=x-access-token; echo password=\\$TOKEN; }; f"
  git -C "$clone" -c credential.helper= -c "credential.helper=$sign_in" \\
    fetch --quiet --depth 1 -- "$SERVER/\${SOURCE%%@*}" "\${SOURCE#*@}"
  git -C "$clone" archive FETCH_HEAD action.yml dist | tar -x -C ${ACTION_FOLDER}
elif grep -qsx 'name: kube-prepull' action.yml; then
  cp -R action.yml dist ${ACTION_FOLDER}
else
  echo '::error::This runner does not tell which commit the workflow is from. Set action-source to OWNER/REPO@REF.'
  exit 1
fi
`;

const INSTALL_HELM = `if [[ -z $VERSION ]] && command -v helm >/dev/null; then exit 0; fi
VERSION=\${VERSION:-${HELM_VERSION}}
platform=$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/amd64/; s/aarch64/arm64/')
archive=helm-v\${VERSION#v}-$platform.tar.gz
cd "$(mktemp -d "$RUNNER_TEMP/helm-XXXXXX")"
for file in "$archive" "$archive.sha256sum"; do curl -fsS --retry 2 -o "$file" "https://get.helm.sh/$file"; done
if command -v sha256sum >/dev/null; then sha256sum -c "$archive.sha256sum"; else shasum -c "$archive.sha256sum"; fi
tar -xzf "$archive"
echo "$PWD/$platform" >>"$GITHUB_PATH"
`;

const SAVE_VALUES = `if [[ $VALUES ]]; then
  file=$(mktemp "$RUNNER_TEMP/values-XXXXXX")
  printenv VALUES >"$file"
  echo "file=$file" >>"$GITHUB_OUTPUT"
fi
`;

const expression = (text) => `\${{ ${text} }}`;
/** act and actionlint refuse a property of `job` that they do not know, but not one of a copy. */
const ofJob = (property) => expression(`fromJSON(toJSON(job)).${property}`);

function steps(OPTIONS) {
  return [
    {
      uses: CHECKOUT,
      // The credentials are gone after this step, so whatever base names has to be fetched in it.
      with: { 'persist-credentials': false, 'fetch-depth': expression("inputs.base != '' && '0' || '1'") },
    },
    {
      name: "Get the action at this workflow's commit",
      env: {
        REPOSITORY: ofJob('workflow_repository'),
        COMMIT: ofJob('workflow_sha'),
        SOURCE: expression('inputs.action-source'),
        SERVER: expression('github.server_url'),
        TOKEN: expression('secrets.action_token || github.token'),
      },
      run: FETCH_ACTION,
    },
    {
      name: 'Install Helm if it is missing',
      // Manifests need Helm only if they hold a k3s HelmChart, and the action says so if they do.
      if: "(inputs.chart != '' || inputs.manifests != '') && inputs.helm-path == ''",
      'continue-on-error': expression("inputs.chart == ''"),
      env: { VERSION: expression('inputs.helm-version') },
      run: INSTALL_HELM,
    },
    {
      name: 'Save the secret values',
      id: 'values',
      if: "inputs.chart != ''",
      env: { VALUES: expression('secrets.secret_values') },
      run: SAVE_VALUES,
    },
    {
      name: 'kube-prepull',
      id: 'prepull',
      uses: `./${ACTION_FOLDER}`,
      with: {
        ...mapValues(OPTIONS, (_, name) => expression(`inputs.${name}`)),
        values: `${expression('inputs.values')}\n${expression('steps.values.outputs.file')}\n`,
        kubeconfig: expression("secrets.kubeconfig || inputs.kubeconfig || 'auto'"),
      },
    },
  ];
}

export function workflowFile({ OPTIONS, OUTPUTS }) {
  const inputs = {
    ...mapValues(OPTIONS, describeInput),
    kubeconfig: "A kubeconfig's path on the runner. Give content as the secret of this name.",
    ...WORKFLOW_INPUTS,
  };
  const outputs = (make) => mapValues(Object.entries(OUTPUTS), make);
  const workflow = {
    name: 'Pre-pull images',
    on: {
      workflow_call: {
        inputs: mapValues(Object.entries(inputs), (description) => ({ description, type: 'string' })),
        secrets: mapValues(Object.entries(WORKFLOW_SECRETS), (description) => ({ description, required: false })),
        outputs: outputs(({ help }, name) => ({
          description: help,
          value: expression(`jobs.prepull.outputs.${name}`),
        })),
      },
    },
    permissions: { contents: 'read' },
    jobs: {
      prepull: {
        'runs-on': expression(
          "startsWith(inputs.runs-on, '[') && fromJSON(inputs.runs-on) || inputs.runs-on || 'ubuntu-latest'",
        ),
        environment: expression('inputs.environment'),
        defaults: { run: { shell: 'bash' } },
        outputs: outputs((_, name) => expression(`steps.prepull.outputs.${name}`)),
        steps: steps(OPTIONS),
      },
    },
  };
  return `# ${NOTICE}\n${dump(workflow, { lineWidth: -1, noCompatMode: true, quotingType: '"' })}`;
}
