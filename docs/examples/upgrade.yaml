# Upgrades a Go module, and calls an agent only if that breaks the tests.
#   axcrew run upgrade.yaml --repo . --param module=github.com/spf13/cobra
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: upgrade}
spec:
  title: Upgrade ${{ params.module }}
  params:
    module: {description: The module's path}
    version: latest
  defaults:
    egress: [proxy.golang.org, sum.golang.org]
  tasks:
    - name: bump
      env: {MODULE: "${{ params.module }}@${{ params.version }}"}
      run: go get "$MODULE"
    - name: test
      needs: [bump]
      run: go test ./...
      commit: false
      allowFailure: true
    - name: fix
      needs: [test]
      if: tasks.test.status == 'failed' && tasks.bump.status == 'completed'
      prompt: Upgrading ${{ params.module }} has broken `go test ./...`. Adapt the code to the new version, and keep what the tests check.
      check: go test ./...
      protect: [go.mod]
    - name: accept
      needs: [test, fix]
      if: tasks.test.status == 'completed' || tasks.fix.status == 'completed'
      approval: Keep the upgrade of ${{ params.module }}?
