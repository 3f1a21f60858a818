//go:build linux

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestOwnersVariablesLeadEveryTaskToAMirrorOnTheDevice(t *testing.T) {
	t.Parallel()
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "%040d\trefs/tags/v1\n", 1) }))
	defer mirror.Close()
	crew, address := crewtest.Start(t), mirror.Listener.Addr().String()
	laptop := crew.Join("laptop", fmt.Sprintf("crew: {egress: [%q], env: {MIRROR: %s, JOBS: 4, WHOSE: owner, AX_TASK: other}}", address, mirror.URL))
	run := crew.Submit(fmt.Sprintf(`
- name: a
  egress: [%q]
  env: {WHOSE: task}
  run: echo "seen=$CI $JOBS $WHOSE $AX_TASK ${ALL_PROXY%%%%:*} $(git ls-remote $MIRROR | cut -f2)" >> $AX_OUTPUT`, address))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("a").Outputs["seen"], "true 4 task a http refs/tags/v1")

	laptop.Write(".ax/config.yaml", "crew: {env: {A=B: c}}")
	laptop.Start("ax", "crew", "connect").Expect(2, "config.yaml:1:")
}
