# Finds the packages that still use something, and gives each to an agent of its own.
#   axcrew run migrate.yaml --repo . --param old=io/ioutil --param change="Use io and os instead"
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: migrate}
spec:
  title: Migrate from ${{ params.old }}
  params:
    old: {description: The text that must go}
    change: {description: What to do instead}
    test: {description: The command that runs the tests, default: make test}
  defaults:
    env: {OLD: "${{ params.old }}"}
  tasks:
    - name: find
      run: |
        packages=$({ git grep -lzF -e "$OLD" -- . ':!.ax' || true; } | xargs -0r -n1 dirname | sort -u | sed 's/["\]/\\&/g; s/.*/"&"/' | paste -sd, -)
        echo "packages=[$packages]" >> "$AX_OUTPUT"
      outputs: {packages: {type: array, items: {type: string}}}
    - name: migrate
      needs: [find]
      matrix: {package: "${{ fromJSON(tasks.find.outputs.packages) }}"}
      maxParallel: 8
      prompt: |
        Stop using ${{ params.old }} in the files directly in the folder ${{ matrix.package }}. Others have the other folders.

        ${{ params.change }}
      env: {PACKAGE: "${{ matrix.package }}"}
      check: 'cd "./$PACKAGE"; ! git grep --untracked -nF -e "$OLD" -- ":(glob)*"'
    - name: test
      needs: [migrate]
      command: [sh, -c, "${{ params.test }}"]
      commit: false
      revise: {task: migrate, max: 2}
