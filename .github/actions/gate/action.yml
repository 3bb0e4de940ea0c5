name: Lodestone gate
description: Fails if the manifests would not fit the cluster, and says why in the job's summary.
inputs:
  files:
    description: The manifests, a file or folder to a line.
    required: true
  arguments:
    description: Further flags of `lodestone simulate`, parted by white space, such as --strict.
    default: ""
  program:
    description: The path of Lodestone's program, if it is not on PATH.
    default: lodestone
outputs:
  verdict:
    description: passed, failed, or error if there is no answer.
    value: ${{ steps.gate.outputs.verdict }}
runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      run: '"${GITHUB_ACTION_PATH}/gate.sh"'
      env:
        FILES: ${{ inputs.files }}
        ARGUMENTS: ${{ inputs.arguments }}
        PROGRAM: ${{ inputs.program }}
