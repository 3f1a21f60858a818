name: AXCrew
description: Run a workflow on a crew, and pass or fail as it does. axcrew must be on the PATH.
inputs:
  url:
    description: The gateway's address.
    required: true
  token:
    description: A token from `axcrew token create --role ci`.
    required: true
  pin:
    description: The pin of the gateway's own certificate, if it has no publicly trusted one.
  workflow:
    description: A workflow file, or the name of a saved workflow.
    required: true
  params:
    description: One NAME=VALUE a line.
  repo:
    description: The checkout whose HEAD is the workspace. Empty sends none.
    default: .
  on-approval:
    description: wait or deny.
    default: wait
  junit:
    description: A file to write a JUnit report to.
runs:
  using: composite
  steps:
    # Inputs arrive as variables, so none can become shell code.
    - shell: bash
      env:
        AXCREW_URL: ${{ inputs.url }}
        AXCREW_TOKEN: ${{ inputs.token }}
        AXCREW_PIN: ${{ inputs.pin }}
        WORKFLOW: ${{ inputs.workflow }}
        PARAMS: ${{ inputs.params }}
        REPO: ${{ inputs.repo }}
        ON_APPROVAL: ${{ inputs.on-approval }}
        JUNIT: ${{ inputs.junit }}
      run: |
        flags=("--on-approval=$ON_APPROVAL")
        [ -z "$REPO" ] || flags+=("--repo=$REPO")
        [ -z "$JUNIT" ] || flags+=("--junit=$JUNIT")
        while IFS= read -r param; do
          param=${param%$'\r'}
          [ -z "$param" ] || flags+=("--param=$param")
        done <<<"$PARAMS"
        # With exec, cancelling the job reaches axcrew, which cancels the run.
        exec axcrew run "${flags[@]}" -- "$WORKFLOW"
