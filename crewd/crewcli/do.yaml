apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: do}
spec:
  params: {prompt: }
  tasks:
    - name: do
      prompt: ${{ params.prompt }}
