# One agent plans a feature, others build its parts side by side, and the tests and a reviewer send them back.
#   axcrew run feature.yaml --repo . --param goal="Export reports as CSV" --param test="go test ./..."
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: feature}
spec:
  title: ${{ params.goal }}
  params:
    goal: {description: What to build}
    test: {description: The command that runs the tests, default: make test}
  tasks:
    - name: plan
      prompt: |
        Read the code, and split this goal into parts that touch different files. Change nothing.
        Write each part as a task for someone who has not seen the others.

        ${{ params.goal }}
      commit: false
      outputs: {parts: {type: array, minItems: 1, maxItems: 12, items: {type: string}}}
    - name: build
      needs: [plan]
      matrix: {part: "${{ fromJSON(tasks.plan.outputs.parts) }}"}
      maxParallel: 4
      prompt: |
        Build this part of "${{ params.goal }}", with its tests. Others are building the rest.

        ${{ matrix.part }}
    - name: test
      needs: [build]
      command: [sh, -c, "${{ params.test }}"]
      commit: false
      revise: {task: build}
    - name: review
      needs: [test]
      prompt: |
        Review `git diff base` against this goal, and say what must change, if anything: ${{ params.goal }}
      commit: false
      outputs: {good: {type: boolean}}
      revise: {task: build, max: 2, if: "!tasks.review.outputs.good"}
    - name: accept
      needs: [review]
      approval: Keep this feature?
