//go:build linux

package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// scriptedAgent speaks just enough of the protocol. It asks before each turn, and says what it was given and told.
const scriptedAgent = `
say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
update() { say "\"method\":\"session/update\",\"params\":{\"sessionId\":\"s\",\"update\":{$1}}"; }
words() { update "\"sessionUpdate\":\"agent_message_chunk\",\"content\":{\"type\":\"text\",\"text\":\"$1\"}"; }
echo "not a message"
while read -r line; do
  id=${line#*\"id\":}; id=${id%%,*}
  case $line in
  *'"initialize"'*) say "\"id\":$id,\"result\":{\"protocolVersion\":1}" ;;
  *session/new*) say "\"id\":$id,\"result\":{\"sessionId\":\"s\"}" ;;
  *crash*) exit 3 ;;
  *rotate*) printf '{"refresh_token": "%040d"}' 7 | tee "$HOME/.agent/auth.json" > copy; words done; say "\"id\":$id,\"result\":{\"stopReason\":\"end_turn\"}" ;;
  *renew*) echo '{"refresh_token": "new"}' > "$HOME/.agent/auth.json"; exit 3 ;;
  *session/prompt*)
    turn=$id; echo "$line" >> prompts
    i=0; while [ $((i += 1)) -le 3000 ]; do words x; done
    update '"sessionUpdate":"tool_call","toolCallId":"c","title":"Edit","kind":"edit","rawInput":{"path":"a"}'
    say '"id":"p","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"c"},"options":[{"optionId":"yes","name":"Yes","kind":"allow_once"},{"optionId":"no","name":"No","kind":"reject_once"}]}' ;;
  *optionId*)
    update '"sessionUpdate":"tool_call_update","toolCallId":"c","status":"completed"'
    choice=${line#*optionId\":\"}
    words "${choice%%\"*} $MODE $KEY [$OTHER] $(cat "$HOME/.agent/login") $(ls -A "$HOME/.agent" | grep -v auth.json) $(grep -c 'Mind the tests' prompts)"
    say "\"id\":$turn,\"result\":{\"stopReason\":\"end_turn\"}" ;;
  esac
done`

func outsideCrew(t *testing.T) (*crewtest.Crew, *crewtest.Device) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Pair("laptop", fmt.Sprintf("agents: {scripted: {command: [sh, -c, %q], env: {MODE: calm}, keys: [KEY], files: [.agent/login, .agent/auth.json]}}", scriptedAgent))
	laptop.Env = append(laptop.Env, "KEY=the-owners-key", "OTHER=private")
	laptop.Write(".agent/login", "token="+strings.Repeat("t", 40))
	laptop.Write(".agent/auth.json", `{"refresh_token": "old"}`)
	laptop.Write(".agent/history", "private")
	laptop.Connect()
	return crew, laptop
}

func TestOutsideAgentGetsOnlyItsGrantAndIsApprovedSteeredAndChecked(t *testing.T) {
	crew, _ := outsideCrew(t)
	run := crew.Submit(`- {name: fix, agent: scripted, prompt: Fix it, check: 'test -z "$KEY" && grep -q "not done yet" prompts'}`)
	first := run.AwaitApproval(1)
	crewtest.Equal(t, first.Ask.Title+first.Ask.Detail, `Edit{"path":"a"}`)
	crew.Axcrew("steer", run.String()+"/fix", "Mind the tests")
	crew.Axcrew("approve", string(first.RequestID))
	crew.Axcrew("approve", string(run.AwaitApproval(2).RequestID))
	crew.Axcrew("deny", string(run.AwaitApproval(3).RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("fix").Outputs["result"], "no calm *** [] token=*** login 1")
}

func TestTokenThatAnOutsideAgentRenewsStaysOnTheDevice(t *testing.T) {
	crew, _ := outsideCrew(t)
	run := crew.Submit(`- {name: a, agent: scripted, prompt: rotate, artifacts: [copy]}`)
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("a").Reason, "holds the value of a credential of the agent scripted")
}

func TestOutsideAgentThatIsMissingCrashesOrIsStopped(t *testing.T) {
	crew, laptop := outsideCrew(t)
	crew.Start("axcrew", "run", crew.File(`- {name: a, agent: scripted, prompt: Go, permissions: {shell: deny}}`)).Expect(2, "takes no permissions")
	run := crew.Submit(`
- {name: missing, agent: other, prompt: Go}
- {name: crash, agent: scripted, prompt: crash}`)
	run.Await("task.failed", "crash")
	crewtest.Contains(t, run.Task("missing").Reason, "does not have the agent other")
	crewtest.Contains(t, run.Task("crash").Reason, "exit code 3")

	crew.Submit(`- {name: a, agent: scripted, prompt: renew}`).Expect(proto.RunFailed)
	crewtest.Contains(t, read(t, laptop.Home, ".agent/auth.json"), `"new"`)

	run = crew.Submit(`- {name: a, agent: scripted, prompt: Go}`)
	run.AwaitApproval(1)
	crew.Axcrew("cancel", run.String())
	run.Expect(proto.RunCancelled)

	run = crew.Submit(`- {name: a, agent: scripted, prompt: Go}`)
	run.AwaitApproval(1)
	laptop.Daemon.Kill()
	laptop.Connect()
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("a").Reason, "outcome unknown")
}

func TestAnAgentIsOfferedOnlyWhileItsOwnerLendsIt(t *testing.T) {
	crew, laptop := outsideCrew(t)
	agents := func(args ...string) *crewtest.Process {
		return laptop.Start("ax", append([]string{"crew", "agents"}, args...)...)
	}
	laptop.Env = append(laptop.Env, "PATH="+laptop.Home)
	crewtest.Contains(t, laptop.Run("ax", "crew", "agents"), "npm install -g @agentclientprotocol/codex-acp")
	agents("enable", "codex").Expect(1, "codex-acp is not on your PATH", "npm install")
	agents("enable", "kodex").Expect(2, "claude, codex, gemini, opencode, scripted")

	crewtest.Must(t, os.Chmod(laptop.Write("codex-acp", ""), 0o755))
	agents("enable", "codex").Expect(2, "set OPENAI_API_KEY", "no sign-in in ~/.codex/auth.json")
	waiting := crew.Submit(`
- {name: unlent, agent: codex, prompt: Go}
- {name: bounded, agent: scripted, prompt: Go, budget: {steps: 3}}`)
	crewtest.Contains(t, waiting.Task("unlent").Reason, "does not have the agent codex")
	crewtest.Contains(t, waiting.Task("bounded").Reason, "cannot hold the agent scripted to a budget")
	crew.Axcrew("cancel", waiting.String())

	laptop.Write(".codex/auth.json", "{}")
	agents("enable", "codex").Expect(0, "gets a copy of .codex/auth.json", "cannot be held to a budget", "can read that sign-in")
	agents("disable", "scripted").Expect(0)
	crewtest.Eventually(t, func() bool {
		_, devices := crew.HTTP(crew.Credentials.Token, "GET /api/devices", "")
		return strings.Contains(devices, `"agents":["codex"]`)
	})
}
