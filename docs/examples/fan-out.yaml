# Three agents on three devices each change a part of the repository. A fourth
# device tests the merge, and a person sees the whole diff.
#
#   axcrew run docs/examples/fan-out.yaml --repo . --param change="Rename Account to Customer"
#   axcrew pull RUN
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: fan-out}
spec:
  params:
    change: {description: What to change in each part}
  budget: {tokens: 5000000}
  tasks:
    - name: change
      matrix: {part: [api, web, docs]}
      device: {part: "${{ matrix.part }}"}
      prompt: "In the folder ${{ matrix.part }} only: ${{ params.change }}"

    - name: test
      needs: [change]
      device: {role: tester}
      commit: false
      run: sh test.sh

    - name: review
      needs: [test]
      approval: Accept these changes?
