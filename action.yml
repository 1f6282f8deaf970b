name: Check MELD rules
description: Checks, tests and format-checks MELD rules, and fails if they let agents do more than before
inputs:
  rules:
    description: A project, a folder or a rule file
    default: .
  base:
    description: The commit to compare the rules with. If it is empty, nothing is compared
    default: ${{ github.event.pull_request.base.sha }}
  package:
    description: What pipx installs to get meldc. If it is empty, the meldc on the PATH is used
    default: meld-rules==0.2.0
runs:
  using: composite
  steps:
    - if: inputs.package != ''
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
      run: pipx install --force -- "$PACKAGE"
    - shell: bash
      env:
        RULES: ${{ inputs.rules }}
        BASE: ${{ inputs.base }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh"'
