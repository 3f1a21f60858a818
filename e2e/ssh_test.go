//go:build linux

package e2e_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func TestSSHEntersADebugTaskEvenAfterItHasFailed(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "")
	laptop.StartWithInput("hunter2-hunter2", "ax", "secret", "set", "db", "password").Expect(0)
	crew.Apply(manifest("Task", "t", `{debug: true, run: "echo left > /tmp/clue; exit 3",
  env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]}`))
	run := crew.RunOf("t")
	run.Await("run.failed", "")

	crewtest.Equal(t, crew.Run("ax", "ssh", "t", "--", "sh", "-c", `cat /tmp/clue; printf '[%s]' "$PASSWORD" "$@"`, "sh", "a,b", "", "c d"), "left\n[***][a,b][][c d]")
	crewtest.Equal(t, run.Await("task.entered", "t").Payload.(events.TaskEntered).By.Role, proto.RoleAdmin)
	crew.Start("axcrew", "ssh", run.String()+"/t", "--", "sh", "-c", "echo oops >&2; exit 7").Expect(7, "oops")
	big := strings.Repeat("0123456789", 300_000)
	cat := crew.StartWithInput(big, "ax", "ssh", "task", "t", "--", "cat")
	cat.Expect(0)
	crewtest.Equal(t, cat.Stdout.String() == big, true)
	terminal := crew.StartWithInput("stty size; exit 5\n", "ax", "ssh", "-t", "t")
	terminal.Expect(5)
	crewtest.Contains(t, terminal.Stdout.String(), "24 80")

	for _, unread := range []string{"", big} {
		hung := crew.StartWithInput(unread, "ax", "ssh", "t", "--", "sh", "-c", "head -c 200000 >/dev/null; echo in; exec sleep 7021")
		hung.AwaitSaid("in")
		hung.Kill()
		crewtest.Eventually(t, func() bool { return crewtest.Processes("sleep", "7021") == 0 })
	}
	run.Expect(proto.RunFailed)

	laptop.Daemon.Kill()
	laptop.Connect()
	crew.Start("ax", "ssh", "t", "--", "true").Expect(1, "has no sandbox now")
}

func TestSSHWaitsForADeviceThatIsReconnecting(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "")
	run := crew.Submit("- {name: a, debug: true, run: 'true'}")
	run.Expect(proto.RunCompleted)
	laptop.Daemon.Signal(syscall.SIGSTOP)
	crew.Gateway.Kill()
	crew.Restart()
	ssh := crew.Start("axcrew", "ssh", run.String()+"/a", "--", "echo", "inside")
	run.Await("task.entered", "a")
	laptop.Daemon.Signal(syscall.SIGCONT)
	ssh.Expect(0)
	crewtest.Equal(t, ssh.Stdout.String(), "inside\n")
}

func TestSSHNeedsDebug(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	run := crew.Submit("- {name: a, run: echo up; sleep 300}")
	run.AwaitOutput("a", "up")
	crew.Start("axcrew", "ssh", run.String()+"/a", "--", "true").Expect(1, "debug: true")
}
