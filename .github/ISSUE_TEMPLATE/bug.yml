name: Something went wrong
description: A run failed without good reason, missed an image, or was green while a pod had to download.
labels: [bug]
body:
  - type: textarea
    attributes:
      label: What happened, and what you expected
    validations:
      required: true
  - type: textarea
    attributes:
      label: The report
      description: >-
        Run it again with `--report report.json`, or the input `report: report.json`, and paste that file. It holds
        no credential, but it does name your images, namespaces and nodes. If a pod had to download, paste the report
        of mode `status` too.
      render: json
    validations:
      required: true
  - type: textarea
    attributes:
      label: The step or the command
      description: Leave out the kubeconfig and any secret values.
      render: yaml
    validations:
      required: true
  - type: textarea
    attributes:
      label: Versions
      description: The output of `kube-prepull --version` or the action's tag, and of `kubectl get nodes -o wide` for one node.
      render: text
