contact_links:
  - name: Report a vulnerability
    url: https://github.com/OWNER/kube-prepull/security/advisories/new
    about: Tell us in private, and not in an issue.
