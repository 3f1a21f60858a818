# Three agents try a task in three ways, and a judge chooses among those that pass the tests.
#   axcrew run best-of-three.yaml --repo . --param goal="Make the parser faster"
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: best-of-three}
spec:
  title: ${{ params.goal }}
  params:
    goal: {description: What to do}
    test: {description: The command that runs the tests, default: make test}
  tasks:
    - name: try
      matrix: {aim: [smallest, clearest, fastest]}
      prompt: |
        Aim for the ${{ matrix.aim }} solution.

        ${{ params.goal }}
      env: {TEST: "${{ params.test }}"}
      check: sh -c "$TEST"
      allowFailure: true
    - name: judge
      needs: [try]
      from: []
      commit: false
      prompt: |
        Each branch under crew/ is a try that passed the tests. Compare them, name the best as the winner, and say why.
        Their task was: ${{ params.goal }}
      outputs: {winner: {enum: [try-smallest, try-clearest, try-fastest]}}
    - name: keep
      needs: [try, judge]
      from: ${{ tasks.judge.outputs.winner }}
