//go:build linux && long

package agents

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// A member is an agent, with the calls by which its model runs a command and writes a new file.
type member struct {
	name, keyEnv, instructions string
	shell                      func(command string) reply
	write                      func(name, line string) reply
}

var (
	claude = member{
		"claude", "ANTHROPIC_API_KEY", "CLAUDE.md",
		func(command string) reply { return call("Bash", map[string]string{"command": command}) },
		func(name, line string) reply {
			return call("Write", map[string]string{"file_path": "/workspace/" + name, "content": line + "\n"})
		},
	}
	codex = member{
		"codex", "OPENAI_API_KEY", "AGENTS.md",
		func(command string) reply {
			return reply{tool: "exec", script: "text(await tools.exec_command({cmd: " + quote(command) + "}))"}
		},
		func(name, line string) reply {
			patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch", name, line)
			return reply{tool: "exec", script: "text(await tools.apply_patch(" + quote(patch) + "))"}
		},
	}
	geminiCLI = member{
		"gemini", "GEMINI_API_KEY", "GEMINI.md",
		func(command string) reply { return call("run_shell_command", map[string]string{"command": command}) },
		func(name, line string) reply {
			return call("write_file", map[string]string{"file_path": name, "content": line + "\n"})
		},
	}
	opencode = member{
		"opencode", "ANTHROPIC_API_KEY", "AGENTS.md",
		func(command string) reply {
			return call("bash", map[string]string{"command": command, "description": "Run it"})
		},
		func(name, line string) reply {
			return call("write", map[string]string{"filePath": name, "content": line + "\n"})
		},
	}
	members = []member{claude, codex, geminiCLI, opencode}
)

// lend connects a device that has the key, and enables the agent on it.
func (a member) lend(t *testing.T, config string) (*crewtest.Crew, *crewtest.Device, *model) {
	crew, model := crewtest.Start(t), startModel(t)
	laptop := crew.Pair("laptop", config)
	laptop.Env = append(append(laptop.Env, a.keyEnv+"="+key), model.addresses()...)
	laptop.Start("ax", "crew", "agents", "enable", a.name).Expect(0, "stays outside its sandbox")
	laptop.Connect()
	return crew, laptop, model
}

// search runs as a check, so while the agent does. It looks where it finds the stand-in key, and must not find the real one.
const search = `places="$(echo /proc/[0-9]*/environ /proc/[0-9]*/cmdline) $HOME $TMPDIR /workspace /ax /run"
holders() { grep -rlsaE --exclude-dir=node_modules "$1" $places || true; }
test -n "$(holders 'AX_MODEL_KEY=ax-[A-Z2-7]{26}')"
test -z "$(holders 'planted-[k]ey')"`

func TestEachAgentEditsAsksTakesAReplyAndKeepsToItsBudget(t *testing.T) {
	for _, a := range members {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			crew, laptop, model := a.lend(t, "")
			repo := crewtest.NewRepo(t, "old/junk", "junk", a.instructions, "Mind the walrus.")

			const command = "rm -rf old && printenv AX_WORKSPACE AX_MODEL_URL"
			model.will(a.write("one.txt", "first"), a.shell(command), say("Written."))
			run := crew.Submit(fmt.Sprintf("- {name: fix, agent: %s, prompt: Write one.txt, check: %q, budget: {tokens: 8000}}", a.name, search), "--repo", repo.Dir)
			asked := awaitApproval(t, crew, run)
			crewtest.Contains(t, asked.Ask.Title, "rm -rf old")
			crewtest.Contains(t, asked.Ask.Detail, command)
			crew.Axcrew("approve", string(asked.RequestID))
			run.Expect(proto.RunCompleted)
			request, replies := model.heard()
			crewtest.Contains(t, request, "Mind the walrus.", "/model")
			lacks(t, request, key)
			task := run.Task("fix")
			crewtest.Equal(t, task.Outputs["result"], "Written.")
			task.Usage.USD = 0
			crewtest.Equal(t, task.Usage, proto.Usage{Steps: replies, InputTokens: int64(replies * inputTokens), OutputTokens: int64(replies * outputTokens)})
			crewtest.Contains(t, crew.Axcrew("diff", run.String()+"/fix"), "+first", "-junk")
			crewtest.Contains(t, run.Logs("fix"), "→ "+asked.Ask.Title, "│ /workspace")
			lacks(t, run.Logs("fix"), "egress refused")
			lacks(t, run.Logs("fix"), "MODE_UPDATE")

			var endless []reply
			for i := range 20 {
				endless = append(endless, a.write(fmt.Sprint("more", i), "again"))
			}
			model.will(endless...)
			crew.Axcrew("reply", "--detach", run.String()+"/fix", "Write many more")
			run.Expect(proto.RunFailed)
			request, replies = model.heard()
			crewtest.Contains(t, request, "Write one.txt", "Written.", "Write many more")
			lacks(t, request, "This is the record of it so far") // it has its own session back
			crewtest.Equal(t, run.Task("fix").Cause, proto.CauseBudget)
			crewtest.Equal(t, replies, 8)

			model.will(a.write("two.txt", "second"), say("Done."))
			crew.Axcrew("reply", "--detach", run.String()+"/fix", "Enough")
			run.Expect(proto.RunCompleted)
			crewtest.Contains(t, crew.Axcrew("diff", run.String()+"/fix"), "+first", "+again", "+second")
			crewtest.Equal(t, len(crewtest.FilesWith(t, laptop.Home, key))+len(crewtest.FilesWith(t, crew.Home, key)), 0)
		})
	}
}

func TestDoctorTriesEachAgent(t *testing.T) {
	t.Parallel()
	laptop := crewtest.NewMachine(t)
	laptop.Env = append(laptop.Env, startModel(t).addresses()...)
	for _, a := range members {
		laptop.Env = append(laptop.Env, a.keyEnv+"="+key)
		laptop.Run("ax", "crew", "agents", "enable", a.name)
	}
	crewtest.Contains(t, laptop.Run("ax", "doctor"), "ok    claude", "ok    codex", "ok    gemini", "ok    opencode")

	for _, a := range members {
		laptop.Env = append(laptop.Env, a.keyEnv+"=a-key-that-was-revoked")
	}
	doctor := laptop.Start("ax", "doctor")
	doctor.Expect(1)
	crewtest.Contains(t, doctor.Stdout.String(), "FAIL  claude", "FAIL  codex", "FAIL  gemini", "FAIL  opencode", "wrong key: ***")
	lacks(t, doctor.Stdout.String(), "revoked")
}

func TestATaskFailsIfTheProviderRefuses(t *testing.T) {
	for _, a := range members {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			crew, _, model := a.lend(t, "")
			for _, status := range []int32{http.StatusUnauthorized, http.StatusBadRequest} {
				model.refusal.Store(status)
				run := crew.Submit(fmt.Sprintf("- {name: fix, agent: %s, prompt: Go, timeout: 40s}", a.name))
				run.Expect(proto.RunFailed)
				crewtest.Equal(t, run.Task("fix").Cause, proto.CauseAgent)
				crewtest.Contains(t, run.Task("fix").Reason, "not today")
			}
		})
	}
}

func TestAnEntryChoosesTheModeAndTheModelAndDollarsNeedNoSettings(t *testing.T) {
	for a, c := range map[*member]struct{ entry, sent string }{
		&claude:    {"{model: opus, mode: bypassPermissions}", `"model":"claude-opus`},
		&codex:     {"{mode: agent-full-access}", `"model":"gpt-`},
		&geminiCLI: {"{mode: yolo}", "Go"},
	} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			crew, _, model := a.lend(t, fmt.Sprintf("agents: {%s: %s}", a.name, c.entry))
			model.will(a.shell("sh -c 'echo ran > proof'"))
			run := crew.Submit(fmt.Sprintf("- {name: fix, agent: %s, prompt: Go, check: grep ran proof, budget: {usd: 1}}", a.name))
			run.Expect(proto.RunCompleted)
			request, _ := model.heard()
			crewtest.Contains(t, request, c.sent)
			crewtest.Equal(t, run.Task("fix").Usage.USD > 0, true)
		})
	}
}

func TestAnUnconfinedAgentLeavesItsOwnersSettingsAlone(t *testing.T) {
	for a, file := range map[*member]string{&codex: ".codex/config.toml", &geminiCLI: ".gemini/settings.json"} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			crew, laptop, model := a.lend(t, crewtest.Unsandboxed)
			own := laptop.Write(file, "the owner's")
			model.will(a.write("one.txt", "first"))
			crew.Submit(fmt.Sprintf("- {name: fix, agent: %s, prompt: Go, sandbox: none, check: grep first one.txt}", a.name)).Expect(proto.RunCompleted)
			crewtest.Equal(t, read(t, own), "the owner's")
		})
	}
}

func TestOpencodeUsesTheDefaultModelOnEachAPI(t *testing.T) {
	for provider, a := range map[string]member{"openai": codex, "google": geminiCLI} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			crew, _, model := member{name: "opencode", keyEnv: a.keyEnv}.lend(t, "")
			model.will(say("Nothing to do."))
			run := crew.Submit("- {name: fix, agent: opencode, prompt: Go, budget: {usd: 1}}")
			run.Expect(proto.RunCompleted)
			crewtest.Equal(t, run.Task("fix").Outputs["result"], "Nothing to do.")
			crewtest.Equal(t, run.Task("fix").Usage.USD > 0, true)
		})
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	crewtest.Must(t, err)
	return string(data)
}

// awaitApproval fails at once if the run ends without asking.
func awaitApproval(t *testing.T, crew *crewtest.Crew, run *crewtest.Run) events.PermissionRequested {
	t.Helper()
	first := crew.AwaitEvent(client.Filter{Run: run.ID, Kinds: []string{"permission.requested", "run.completed", "run.failed"}}, func(events.Event) bool { return true })
	asked, ok := first.Payload.(events.PermissionRequested)
	if !ok {
		t.Fatalf("the run ended without asking: %s\n%s", run.Task("fix").Reason, run.Logs("fix"))
	}
	return asked
}

func lacks(t *testing.T, text, part string) {
	t.Helper()
	if i := strings.Index(text, part); i >= 0 {
		t.Errorf("%q is in: %.300s", part, text[max(i-100, 0):])
	}
}
