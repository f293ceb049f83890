name: Foreshock
description: Says what a pull request's dbt changes will break, keeps that in one comment, and asks the owners to review.
branding:
  icon: activity
  color: orange

inputs:
  project-dir:
    description: The folder that holds dbt_project.yml.
    default: "."
  args:
    description: Further options for `foreshock check`, such as `--target ci --fail-on drifts`.
    default: ""
  request-reviews:
    description: Whether to ask the affected owners to review.
    default: "true"
  token:
    description: Writes the comment. To work with teams, it must be able to read the organization's members.
    default: ${{ github.token }}

outputs:
  passed:
    description: "`true` or `false`. Empty when the check could not run."
    value: ${{ steps.check.outputs.passed }}
  markdown:
    description: The path of the Markdown report.
    value: ${{ steps.check.outputs.markdown }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.check.outputs.json }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Install Foreshock
      shell: bash
      run: python -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    # Inputs go by environment: one that is written into a script could run as a command.
    - name: Check the pull request
      id: check
      shell: bash
      env:
        FORESHOCK_COMMENT_TOKEN: ${{ inputs.token }}
        FORESHOCK_REQUEST_REVIEWS: ${{ inputs.request-reviews }}
        INPUT_PROJECT_DIR: ${{ inputs.project-dir }}
        INPUT_ARGS: ${{ inputs.args }}
      run: python -m foreshock comment --project-dir="$INPUT_PROJECT_DIR" --check-args="$INPUT_ARGS"
