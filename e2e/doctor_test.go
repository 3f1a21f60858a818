//go:build linux

package e2e_test

import (
	"os"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func diagnose(t *testing.T, m *crewtest.Machine, code int, said ...string) {
	t.Helper()
	doctor := m.Start("ax", "doctor")
	doctor.Expect(code)
	crewtest.Contains(t, doctor.Stdout.String(), said...)
}

func TestDoctorTriesEachPart(t *testing.T) {
	crew, laptop, model := agentCrew(t, modeltest.Sequence(modeltest.Say("ok"), modeltest.Reply{Status: 401}, modeltest.Say("ok")))
	diagnose(t, laptop.Machine, 0, "namespaces", "commits inside the sandbox", "ok    model", "ok    gateway")
	crewtest.Equal(t, len(model.Requests()), 1)

	crew.Axcrew("revoke", "laptop")
	diagnose(t, laptop.Machine, 1, "FAIL  model", "401", "FAIL  gateway", "ax crew unpair")
	crew.Gateway.Signal(os.Interrupt)
	crew.Gateway.Expect(0)
	diagnose(t, laptop.Machine, 1, "FAIL  gateway", "`axcrew up` is running")

	bare := crewtest.NewMachine(t)
	bare.Env = append(bare.Env, "PATH="+t.TempDir())
	diagnose(t, bare, 1, "Install git", "set model and providers", "ax crew pair")
}

func TestForbiddenNamespacesAreFoundAndNoTaskGetsLessThanItAskedFor(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	strict := crewtest.NewMachine(t)
	// The limit is that of a new user namespace, so the machine's own stays as it is.
	strict.Via = []string{"unshare", "--user", "--map-root-user", "sh", "-ec", `echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"`, "sh"}
	const fix = "sudo sysctl -w user.max_user_namespaces="
	strict.Start("ax", "crew", "pair", crew.Axcrew("invite"), "--name", "strict").Expect(0, fix)
	diagnose(t, strict, 1, "FAIL  sandbox", fix)

	strict.Start("ax", "crew", "connect").AwaitSaid("msg=connected")
	crewtest.Contains(t, strict.Run("ax", "doctor", "--report"), "landlock is offered", "ok       it reaches its proxy", "ok       it is refused the network")
	crew.Submit(`- {name: a, egress: example.com, run: 'exec 3<>/dev/tcp/127.0.0.1/${HTTPS_PROXY##*:}'}`).Expect(proto.RunCompleted)
	run := crew.Submit(`- {name: a, services: [{name: s, run: "sleep 60"}], run: "true"}`)
	crewtest.Contains(t, run.Task("a").Reason, "no online device can take it: strict cannot run services")
	crew.Join("able", "")
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("a").DeviceName, "able")
}
