# Two tasks run side by side between a first and a last one, each in its own sandbox.
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: hello}
spec:
  params: {name: crew}
  tasks:
    - name: greet
      env: {NAME: "${{ params.name }}"}
      run: |
        echo "Hello, $NAME, from $AX_DEVICE."
        echo "word=$NAME" >> "$AX_OUTPUT"

    - name: shout
      needs: [greet]
      env: {WORD: "${{ tasks.greet.outputs.word }}"}
      run: echo "loud=$(echo "$WORD" | tr a-z A-Z)" >> "$AX_OUTPUT"

    - name: count
      needs: [greet]
      env: {WORD: "${{ tasks.greet.outputs.word }}"}
      run: echo "letters=${#WORD}" >> "$AX_OUTPUT"

    - name: report
      needs: [shout, count]
      command: [echo, "${{ tasks.shout.outputs.loud }} has ${{ tasks.count.outputs.letters }} letters."]
