//go:build linux

package e2e_test

import (
	"crypto/tls"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

func TestMetricsAndJSONLogs(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t, "--log-format", "json")
	crew.Join("laptop", "")
	crew.Submit("- {name: join}").Expect(proto.RunCompleted)
	crew.Submit("- {name: gate, approval: ok}")
	_, metrics := crew.HTTP(crew.Axcrew("token", "create", "--role", "viewer"), "GET /metrics", "")
	crewtest.Contains(t, metrics, "axcrew_runs_running 1", "axcrew_approvals_pending 1", `axcrew_devices{status="online"} 1`,
		`axcrew_events_total{kind="run.completed"} 1`, `axcrew_events_total{kind="run.failed"} 0`, "axcrew_commit_seconds_count", "go_goroutines")
	crew.Gateway.AwaitSaid(`"msg":"device.online"`)
	for line := range strings.Lines(crew.Gateway.Stderr.String()) {
		crewtest.Equal(t, crewtest.Decode[struct{ Level string }](t, line).Level != "", true)
	}
}

func TestCertificateIsReloadedAndStrandsNoDevice(t *testing.T) {
	t.Parallel()
	machine, address := crewtest.NewMachine(t), crewtest.FreeAddress()
	up := func(flags ...string) *crewtest.Process {
		p := machine.Start("axcrew", append([]string{"up", "--listen", address, "--url", "https://" + address}, flags...)...)
		p.AwaitSaid("The gateway is up")
		return p
	}
	before, laptop := up(), crewtest.NewMachine(t)
	laptop.Run("ax", "crew", "pair", machine.Run("axcrew", "invite"))
	before.Kill()

	dir := t.TempDir()
	file := filepath.Join(dir, pairing.CertificateFile)
	_, first, err := pairing.Certificate(dir)
	crewtest.Must(t, err)
	up("--tls-cert", file, "--tls-key", file)
	served := func() pairing.CertificatePin {
		conn, err := tls.Dial("tcp", address, &tls.Config{InsecureSkipVerify: true})
		crewtest.Must(t, err)
		defer conn.Close()
		return pairing.PinOf(conn.ConnectionState().PeerCertificates[0])
	}
	crewtest.Equal(t, served(), first)
	crewtest.Must(t, os.Remove(file))
	_, renewed, err := pairing.Certificate(dir)
	crewtest.Must(t, err)
	crewtest.Eventually(t, func() bool { return served() == renewed })
	laptop.Start("ax", "crew", "connect").AwaitSaid("msg=connected")
}

// checkSubscriber runs an example on a run that has ended.
func checkSubscriber(t *testing.T, argv ...string) {
	crew := crewtest.Start(t)
	run := crew.Submit("- {name: join}")
	run.Expect(proto.RunCompleted)
	var want strings.Builder
	for _, e := range run.Events() {
		fmt.Fprintln(&want, e.Seq, e.Kind())
	}
	cmd := exec.CommandContext(t.Context(), argv[0], append(argv[1:], run.String())...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "AXCREW_URL="+crew.Credentials.URL, "AXCREW_TOKEN="+crew.Credentials.Token), t.Output()
	printed, err := cmd.Output()
	crewtest.Must(t, err)
	crewtest.Equal(t, string(printed), want.String())
}

func TestGoSubscriber(t *testing.T) {
	t.Parallel()
	checkSubscriber(t, "go", "run", "../docs/examples/subscribe")
}
