name: Lorebase
description: Index a push, ingest an issue or a pull request, and check a pull request against rules and past fixes.

inputs:
  url:
    description: The team's Lorebase service. Without it, one is started in the job, and knows only the git history.
  token:
    description: A token of that service. Indexing and ingesting need the role ingester; checking needs any.
  name:
    description: The repo's name in Lorebase, if it is new there. Default is the repository's name without its owner.
  python:
    description: The Python to install with, 3.11 or later.
    default: python3

outputs:
  passed:
    description: For a pull request, false if a blocking claim stops it, else true.
    value: ${{ steps.run.outputs.passed }}
  markdown:
    description: The path of the report as a comment.
    value: ${{ steps.run.outputs.markdown }}
  sarif:
    description: The path of the report as SARIF.
    value: ${{ steps.run.outputs.sarif }}
  json:
    description: The path of the report as JSON.
    value: ${{ steps.run.outputs.json }}

# Values reach the scripts as variables only. Lorebase reads the event's file itself.
runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      # Without -I, Python would import a `venv` or `pip` folder of the pull request.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/lorebase"
        "$RUNNER_TEMP/lorebase/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - id: run
      shell: bash
      env:
        LOREBASE_URL: ${{ inputs.url || env.LOREBASE_URL }}
        LOREBASE_TOKEN: ${{ inputs.token || env.LOREBASE_TOKEN }}
        NAME: ${{ inputs.name }}
      run: |
        "$RUNNER_TEMP/lorebase/bin/lorebase" ci --name="$NAME" --out="$RUNNER_TEMP/lorebase-reports"
