# Every field of the language.
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: everything}
x-patient: &patient
  retries: 2
  lostAfter: 5m
spec:
  params:
    issue:
    python: 3.10
    notes: {description: Anything else, required: false}
  budget: {usd: 2.50}
  defaults:
    timeout: 30m
    egress: [modules.example.com, "*.example.org:443", 10.0.0.0/8]
    env: {COUNTRY: NO, SWITCH: on}
    model: lab/qwen3
  tasks:
    - name: 修正
      prompt: |
        Fix ${{ params.issue }}.
        ${{ params.notes }}
      check: go test ./...
      budget: {steps: 50, tokens: 200000}
      permissions: {shell: ask}
      priority: 5
    - name: build
      <<: *patient
      retries: 1 # wins over the merged one
      needs: 修正
      matrix: {target: [linux/amd64, c++, c#]}
      command: [make, "${{ matrix.target }}", 0755]
      env: {SWITCH: off, EMPTY: }
      egress: []
      resources:
        requests: {cpu: 1.1, memory: 512Mi}
        limits: {cpu: 1500m, memory: 1G, processes: 100}
    - name: test
      needs: [build-linux-amd64]
      matrix: {os: [linux], go: [1.26, 1.30]}
      device: {os: "${{ matrix.os }}"}
      queueTimeout: 1h
      sandbox: none
      run: go test ./...
    - name: gate
      needs: [test, test-linux-1.26]
      if: ${{ failure() || tasks.修正.outputs.result != '' }}
      approval: Publish?
      approvalTimeout: 2h
    - name: release
      needs: [gate]
      run: ./release.sh
      env:
        - {name: VERSION, value: "${{ tasks.test-linux-1.30.outputs.version }}"}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: release, key: token}}}
