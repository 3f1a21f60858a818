# Raise a version, build it twice, and check what was built. No model is needed.
#
#   axcrew run --local docs/examples/build.yaml --repo .
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: build}
spec:
  defaults: {timeout: 10m}
  tasks:
    - name: bump
      run: |
        version=$(( $(cat version.txt 2> /dev/null || echo 0) + 1 ))
        echo "$version" > version.txt
        echo "version=$version" >> "$AX_OUTPUT"

    - name: build
      needs: [bump]
      matrix: {flavour: [debug, release]}
      env: {ARCHIVE: "app-${{ tasks.bump.outputs.version }}-${{ matrix.flavour }}.tar"}
      commit: false
      artifacts: ["app-*.tar"]
      run: git archive --output "$ARCHIVE" HEAD

    - name: verify
      needs: [build]
      run: |
        for archive in "$AX_ARTIFACTS"/*/*.tar; do
          tar -xOf "$archive" version.txt | cmp - version.txt
        done

    - name: explain
      needs: [verify]
      if: failure()
      run: echo "The build failed. Its logs say why."
