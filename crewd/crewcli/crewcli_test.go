package crewcli

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/proto"
)

// These tests have a real gateway and no device, so their tasks are gates, joins, or wait for ever.
const (
	header      = "apiVersion: ax.io/v1alpha1\nkind: Workflow\nmetadata: {name: w}\nspec:\n"
	gated       = header + " params: {v: '3.10'}\n tasks: [{name: gate, approval: 'Ship ${{ params.v }}?'}, {name: after, needs: gate}]"
	unplaceable = header + " tasks: [{name: build, run: make, device: {os: plan9}}]"
)

type person struct {
	*testing.T
	gateway *gateway.Gateway
}

func newPerson(t *testing.T) person {
	for _, name := range []string{"AXCREW_URL", "AXCREW_TOKEN", "AXCREW_PIN", "GITHUB_STEP_SUMMARY"} {
		t.Setenv(name, "")
	}
	home := t.TempDir()
	t.Setenv("AXCREW_HOME", home)
	g, err := gateway.Start(t.Context(), gateway.Config{Home: home, Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { g.Close() })
	return person{t, g}
}

// screen collects a stream, and interrupts the command when some text has appeared.
type screen struct {
	strings.Builder
	at        string
	interrupt func()
}

func (s *screen) Write(p []byte) (int, error) {
	n, err := s.Builder.Write(p)
	if s.at != "" && strings.Contains(s.String(), s.at) {
		s.interrupt()
	}
	return n, err
}

type invocation struct {
	stdin, interruptAt string
	code               int
	// says must appear in stderr.
	says string
}

// do runs a command, whose arguments are separated by spaces, and returns its stdout.
func (u person) do(line string, in invocation) string {
	u.Helper()
	ctx, interrupt := context.WithCancel(u.Context())
	defer interrupt()
	root := &cobra.Command{Use: "axcrew"}
	root.AddCommand(Commands(Options{Local: func(context.Context) (Throwaway, error) {
		return Throwaway{Credentials: u.gateway.Owner, Stop: func(bool) error { return nil }}, nil
	}})...)
	stdout, stderr := &screen{}, &screen{at: in.interruptAt, interrupt: interrupt}
	root.SetIn(strings.NewReader(in.stdin))
	root.SetOut(stdout)
	root.SetErr(stderr)
	if code := execute(ctx, root, strings.Fields(line)); code != in.code || !strings.Contains(stderr.String(), in.says) {
		u.Fatalf("`%s` exited %d; want %d, and %q in:\n%s", line, code, in.code, in.says, stderr)
	}
	return strings.TrimSpace(stdout.String())
}

func (u person) ok(line string) string {
	u.Helper()
	return u.do(line, invocation{})
}

func decoded[T any](u person, line string) (v T) {
	u.Helper()
	if err := json.Unmarshal([]byte(u.ok(line+" -o json")), &v); err != nil {
		u.Fatal(err)
	}
	return v
}

func (u person) pending() string {
	return string(decoded[[]proto.Approval](u, "get approvals")[0].RequestID)
}

func TestDenyRetryApprove(t *testing.T) {
	u := newPerson(t)
	id := u.do("run - --detach", invocation{stdin: gated})
	first := u.pending()
	u.do("answer "+first+" no", invocation{code: 2, says: "is not a question"})
	u.do("deny "+first+" --reason freeze", invocation{says: "(Ship 3.10?): denied"})
	u.do("approve "+first, invocation{code: 1, says: "denied"})
	u.do("wait "+id, invocation{code: 1, says: "freeze"})
	u.ok("retry " + id)
	u.ok("approve " + u.pending())
	u.do("watch "+id, invocation{says: "2 completed"})
	u.ok("replay " + id)

	runs := decoded[[]proto.Run](u, "get runs")
	if len(runs) != 1 || runs[0].Status != proto.RunCompleted || len(runs[0].Tasks) != 2 {
		t.Errorf("got %+v", runs)
	}
	var fromYAML struct{ Params map[string]any }
	if err := yaml.Load([]byte(u.ok("get run "+id+" -o yaml")), &fromYAML); err != nil || fromYAML.Params["v"] != "3.10" {
		t.Errorf("the YAML has %v, %v", fromYAML, err)
	}
	if task := decoded[runTask](u, "get task "+id+"/after"); task.Status != proto.TaskCompleted {
		t.Errorf("got %+v", task)
	}
	for _, kind := range []string{"runs", "tasks", "approvals --all"} {
		for _, verb := range []string{"get ", "describe "} {
			if shown := u.ok(verb + kind); !strings.Contains(shown, id) {
				t.Errorf("%s%s shows:\n%s", verb, kind, shown)
			}
		}
	}
}

func TestInterruptCancelsOnlyTheCommandsOwnRun(t *testing.T) {
	u := newPerson(t)
	u.do("run -", invocation{stdin: unplaceable, interruptAt: "build: waiting", code: 3, says: "1 cancelled"})

	id := u.do("run - --key k --detach", invocation{stdin: gated})
	u.do("run - --key k", invocation{stdin: gated, interruptAt: "axcrew approve req_", code: 130, says: "Joined " + id})
	u.do("run - --key k --param v=2", invocation{stdin: gated, code: 1})
	if run := decoded[proto.Run](u, "get run "+id); run.Status != proto.RunRunning {
		t.Errorf("the joined run is %s", run.Status)
	}
	u.do("cancel "+id, invocation{says: "cancelled"})
	u.do("wait "+id, invocation{code: 3})
}

func TestApprovalsThatNobodyWillAnswer(t *testing.T) {
	u := newPerson(t)
	u.do("run - --local", invocation{stdin: gated, code: 1, says: "nobody can answer"})

	report, summary := filepath.Join(t.TempDir(), "new", "junit.xml"), filepath.Join(t.TempDir(), "summary")
	t.Setenv("GITHUB_STEP_SUMMARY", summary)
	lines := u.do("run - --on-approval deny --json --param v=##[error] --junit "+report, invocation{stdin: gated, code: 1})
	if !strings.Contains(lines, `"kind":"run.failed"`) || strings.Contains(lines, "##[") {
		t.Errorf("the events are:\n%s", lines)
	}
	var junit struct {
		Suite struct {
			Failures int `xml:"failures,attr"`
			Skipped  int `xml:"skipped,attr"`
		} `xml:"testsuite"`
	}
	if data, _ := os.ReadFile(report); xml.Unmarshal(data, &junit) != nil || junit.Suite.Failures != 1 || junit.Suite.Skipped != 1 {
		t.Errorf("the report is:\n%s", data)
	}
	if data, _ := os.ReadFile(summary); !strings.Contains(string(data), "| `gate` | failed |") {
		t.Errorf("the summary is:\n%s", data)
	}

	t.Setenv("AXCREW_TOKEN", u.ok("token create --role ci"))
	u.do("run - --on-approval deny", invocation{stdin: gated, code: 1})
}

func TestLoginGivesTheInvitedRoleOnce(t *testing.T) {
	u := newPerson(t)
	code := u.do("invite --role viewer", invocation{says: "this machine only"})
	admin := os.Getenv("AXCREW_HOME")
	t.Setenv("AXCREW_HOME", filepath.Join(t.TempDir(), "new"))
	u.do("status", invocation{code: 4, says: "axcrew login CODE"})
	u.do("login "+code[:len(code)-3], invocation{code: 2, says: "cut short"})
	u.do("login --name reader "+code, invocation{says: "as reader (viewer)"})
	u.do("login "+code, invocation{code: 4})
	u.do("run -", invocation{stdin: gated, code: 4})
	you, viewer := decoded[proto.Status](u, "status").You, os.Getenv("AXCREW_HOME")

	t.Setenv("AXCREW_HOME", admin)
	u.ok("token revoke " + string(you.Token))
	u.ok("invite")
	u.do("revoke "+string(decoded[[]proto.Invitation](u, "get invitations")[0].ID), invocation{says: "Withdrew"})
	t.Setenv("AXCREW_HOME", viewer)
	u.do("status", invocation{code: 4, says: "revoked"})
}

func TestBadInputExitsTwoWithANextStep(t *testing.T) {
	u := newPerson(t)
	for line, says := range map[string]string{
		"rnu":                    "axcrew --help",
		"run":                    "axcrew run FILE",
		"run - --bogus":          "axcrew run --help",
		"run absent.yaml":        "Give the path",
		"run - --param x":        "KEY=VALUE",
		"run - --detach --local": "Leave out --detach",
		"run -":                  `stdin:5:2: spec has no field "task". Did you mean "tasks"?`,
		"validate -":             "stdin:5:2: ",
		"get things":             "The kinds are",
		"get devices --all":      "does not apply",
		"get device nothing":     "axcrew get devices",
		"get runs -o xml":        "json or yaml",
		"wait run_nothing":       "run_nothing",
		"token":                  "axcrew token create",
		"token create":           "--role must be one of",
		"invite --ttl soon":      "such as 90s",
		"steer run_x hello":      "axcrew get runs",
	} {
		u.do(line, invocation{stdin: header + " task: []", code: 2, says: says})
	}
	u.gateway.Close()
	u.do("get runs", invocation{code: 4, says: "`axcrew up` is running"})
}
