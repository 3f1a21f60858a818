//go:build linux

package e2e_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// noter writes the first line of each message to notes.txt, and then answers.
func noter(r modeltest.Request) modeltest.Reply {
	if r.Messages[len(r.Messages)-1].Role == "tool" {
		return modeltest.Say("Noted.")
	}
	first, _, _ := strings.Cut(r.Last(), "\n")
	return modeltest.Shell(fmt.Sprintf("echo '%s' >> notes.txt", first))
}

// spoken returns the first line of each message in the model's last request, and a dot for each of its own.
func spoken(model *modeltest.Server) string {
	var lines []string
	requests := model.Requests()
	for _, m := range requests[len(requests)-1].Messages {
		switch first, _, _ := strings.Cut(m.Content.Text, "\n"); m.Role {
		case "user":
			lines = append(lines, first)
		case "assistant":
			lines = append(lines, ".")
		}
	}
	return strings.Join(lines, " ")
}

func TestConversationOutlivesItsDeviceAndIsRevisedByATestAndAPerson(t *testing.T) {
	t.Parallel()
	crew, model := crewtest.StartClocked(t), modeltest.Start(t, noter)
	laptop := crew.Join("laptop", model.Config())
	repo := crewtest.NewRepo(t, "notes.txt", "", "draft.txt", "committed\n")
	crewtest.Must(t, os.WriteFile(repo.Dir+"/draft.txt", []byte("uncommitted\n"), 0o644))
	run := crew.Submit(`
- {name: do, prompt: One}
- name: test
  needs: [do]
  run: grep uncommitted draft.txt; grep -q Three notes.txt || exit 0; n=$(grep -c failed notes.txt || true); echo "seen $n"; test $n = 2
  revise: {task: do}
- {name: ship, needs: [test], approval: "Ship it?"}`, "--repo", repo.Dir, "--dirty")
	stale := run.AwaitApproval(1)

	// The device with the session takes the reply, though another is idle.
	crew.Join("spare", model.Config())
	crew.Axcrew("reply", "--detach", "last", "Two")
	run.AwaitApproval(2)
	crewtest.Equal(t, spoken(model), "One . . Two .")
	crewtest.Equal(t, run.Task("do").DeviceName, "laptop")
	crew.Start("axcrew", "approve", string(stale.RequestID)).Expect(1, "being revised")

	laptop.Daemon.Kill()
	laptop.Await("device.unreachable")
	crew.Axcrew("reply", "--detach", run.String()+"/do", "Three")
	crewtest.Contains(t, run.Task("do").Reason, "waiting for laptop, which has its conversation")
	crew.Jump(time.Now().Add(2 * time.Minute))
	gate := run.AwaitApproval(3)
	const failed = `The task "test" has failed on your work: exit code 1. Its output ends:`
	crewtest.Equal(t, spoken(model), "One . . Two . . Three . . "+failed+" . . "+failed+" .")
	crewtest.Contains(t, string(model.Requests()[len(model.Requests())-1].Body), "seen 0", "seen 1", "echo 'Two'")
	crewtest.Equal(t, run.Task("do").DeviceName, "spare")

	crew.Axcrew("reply", "--detach", string(gate.RequestID), "Four")
	last := run.AwaitApproval(4)
	crewtest.Equal(t, last.Ask.Changes[0].Totals.Commits, 6)
	crew.Axcrew("approve", string(last.RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("do").Usage.Steps, 12)
	crewtest.Contains(t, crew.Axcrew("diff", run.String()+"/do"), "+One", "+Four")

	crew.Pull(repo, run.String(), "--apply")
	notes, err := os.ReadFile(repo.Dir + "/notes.txt")
	crewtest.Must(t, err)
	crewtest.Equal(t, string(notes), "One\nTwo\nThree\n"+failed+"\n"+failed+"\nFour\n")
}

func TestReplyAnswersSteersAndCountsOnce(t *testing.T) {
	working, release := make(chan struct{}), make(chan struct{})
	script := modeltest.Script(modeltest.Call("ask_user", `{"question": "Which?"}`), modeltest.Write("kept.txt", "loose"), modeltest.Say("Done."),
		modeltest.Read("kept.txt"), modeltest.Say("Again."))
	crew, _, model := agentCrew(t, func(r modeltest.Request) modeltest.Reply {
		if r.Index == 1 {
			close(working)
			<-release
		}
		return script(r)
	})
	run := crew.Submit("- {name: agent, prompt: Go}\n- {name: script, run: 'true'}")
	reply := func(key, text string) proto.Effect {
		status, body := crew.HTTP(crew.Credentials.Token, "POST /api/runs/"+run.String()+"/reply", `{"text": "`+text+`"}`, "Idempotency-Key", key)
		crewtest.Equal(t, status, 200)
		return crewtest.Decode[proto.Replied](t, body).Effect
	}
	run.AwaitApproval(1)
	crewtest.Equal(t, reply("a", "Blue"), proto.Answered)
	<-working
	crewtest.Equal(t, reply("a", "Blue")+reply("b", "Hurry")+reply("b", "Hurry"), proto.Answered+proto.Steered+proto.Steered)
	close(release)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, reply("b", "Hurry"), proto.Steered)
	crewtest.Contains(t, crew.Axcrew("reply", run.String(), "More"), "Again.")
	run.Expect(proto.RunCompleted)

	results := lastResults(model)
	crewtest.Contains(t, results[0]+results[2], "Blue", "loose")
	crewtest.Equal(t, strings.ReplaceAll(spoken(model), " .", ""), "Go Hurry More")
	crew.Start("axcrew", "reply", run.String()+"/script", "Hello").Expect(1, `"script" is not an agent`)
}

func TestAgentThatRanOutGoesOnWithoutPayingAgain(t *testing.T) {
	crew, _, model := agentCrew(t, modeltest.Script(
		modeltest.Shell("echo 1 >> steps"), modeltest.Shell("echo 2 >> steps"), modeltest.Shell("echo 3 >> steps"),
		modeltest.Shell("echo 4 >> steps"), modeltest.Say("Done.")))
	repo := crewtest.NewRepo(t, "steps", "")
	run := crew.Submit("- {name: agent, prompt: Go, budget: {steps: 2}}\n- {name: gate, needs: agent, approval: Fine?}", "--repo", repo.Dir)
	run.Expect(proto.RunFailed)
	crew.Axcrew("retry", run.String())
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("agent").Cause, proto.CauseBudget)
	crew.Axcrew("reply", "-d", run.String(), "Finish")

	// The last attempt has changed nothing, and the gate still shows all the work.
	gate := run.AwaitApproval(1)
	crewtest.Contains(t, gate.Ask.Diff, "+1\n+2\n+3\n+4\n")
	crew.Axcrew("approve", string(gate.RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, len(model.Requests()), 5)
	crewtest.Equal(t, run.Task("agent").Usage.Steps, 5)
}

func TestChangeToAProtectedFileDoesNotPassInALaterAttempt(t *testing.T) {
	crew, _, _ := agentCrew(t, func(r modeltest.Request) modeltest.Reply {
		if r.Index == 0 {
			return modeltest.Shell("echo true > test.sh")
		}
		return modeltest.Say("Done.")
	})
	run := crew.Submit("- {name: agent, prompt: Go, check: sh test.sh}", "--repo", crewtest.NewRepo(t, "test.sh", "false\n").Dir)
	run.Expect(proto.RunFailed)
	crew.Axcrew("reply", "-d", run.String(), "Go on")
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("agent").Reason, "protected test.sh")
}

func TestReviewerSendsWorkBackUntilItsBoundFailsTheRun(t *testing.T) {
	crew, _, model := agentCrew(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case !r.Offers("set_outputs"):
			return noter(r)
		case r.Messages[len(r.Messages)-1].Role == "tool":
			return modeltest.Say("Not good enough")
		}
		return modeltest.Call("set_outputs", `{"good": false}`)
	})
	run := crew.Submit(`
- {name: build, prompt: Build}
- name: review
  needs: build
  prompt: Review
  outputs: {good: {type: boolean}}
  revise: {task: build, max: 2, if: "!tasks.review.outputs.good", message: "${{ tasks.review.outputs.result }}"}
- {name: after, needs: review}`, "--repo", crewtest.NewRepo(t, "notes.txt", "").Dir)
	run.Expect(proto.RunFailed)
	review := run.Task("review")
	crewtest.Equal(t, review.Cause, proto.CauseRevise)
	crewtest.Contains(t, review.Reason, "after 2 of 2 revisions of build")
	crewtest.Equal(t, run.Task("after").Status, proto.TaskSkipped)
	crewtest.Equal(t, strings.Count(crew.Axcrew("diff", run.String()+"/build"), "+Not good enough"), 2)
	crewtest.Equal(t, strings.Count(spoken(model), "The work before yours has been revised"), 2)
}

// rememberingAgent keeps its session in its home, and can load that if $LOADS is true. It answers with what it has been told.
const rememberingAgent = `
say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
words() { say "\"method\":\"session/update\",\"params\":{\"sessionId\":\"s\",\"update\":{\"sessionUpdate\":\"agent_message_chunk\",\"content\":{\"type\":\"text\",\"text\":\"$1\"}}}"; }
while read -r line; do
  id=${line#*\"id\":}; id=${id%%,*}
  case $line in
  *'"initialize"'*) say "\"id\":$id,\"result\":{\"protocolVersion\":1,\"agentCapabilities\":{\"loadSession\":$LOADS}}" ;;
  *session/new*) mkdir -p ~/.agent; echo new > ~/.agent/s; say "\"id\":$id,\"result\":{\"sessionId\":\"s\"}" ;;
  *session/load*) echo loaded >> ~/.agent/s; words retold; say "\"id\":$id,\"result\":null" ;;
  *session/prompt*)
    echo "$line" | grep -oE 'history|One|Two|Three' | uniq >> ~/.agent/s; echo turn >> turns
    words "$(echo $(cat ~/.agent/s)), $(wc -l < turns)"
    say "\"id\":$id,\"result\":{\"stopReason\":\"end_turn\"}" ;;
  esac
done`

func TestOutsideAgentLoadsItsSessionOrIsToldItsHistory(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", fmt.Sprintf("agents: {loads: {command: [sh, -c, %q], env: {LOADS: 'true'}}, forgets: {command: [sh, -c, %[1]q], env: {LOADS: 'false'}}}", rememberingAgent))
	for agent, want := range map[string]string{"loads": "new One loaded Two, 2", "forgets": "new history One history Two, 2"} {
		run := crew.Submit("- {name: fix, prompt: One, agent: " + agent + "}")
		run.Expect(proto.RunCompleted)
		crew.Axcrew("reply", run.String(), "Two")
		run.Expect(proto.RunCompleted)
		crewtest.Equal(t, run.Task("fix").Outputs["result"], want)
	}
}

func TestCITokenRepliesOnlyToItsOwnRunWhichKeepsItsStanding(t *testing.T) {
	crew, laptop, _ := agentCrew(t, noter)
	laptop.StartWithInput(secretValue, "ax", "secret", "set", "deploy", "key").Expect(0)
	ci := strings.TrimSpace(crew.Axcrew("token", "create", "--role", "ci"))
	theirs := crew.Submit("- {name: agent, prompt: One}")
	status, _ := crew.HTTP(ci, "POST /api/runs/"+theirs.String()+"/reply", `{"text": "Two"}`)
	crewtest.Equal(t, status, 403)

	_, body := crew.HTTP(ci, "POST /api/runs", crewtest.Workflow(`
- {name: agent, prompt: One}
- {name: gate, needs: agent, approval: Fine?}
- {name: deploy, needs: gate, run: "true", env: [{name: KEY, valueFrom: {secretKeyRef: {name: deploy, key: key}}}]}`))
	own := crew.RunWithID(string(crewtest.Decode[proto.Run](t, body).ID))
	changes := `{"option_id": "revise", "text": "Two", "comments": [{"path": "a.go", "line": 3, "text": "Rename"}]}`
	resolve := "POST /api/permissions/" + string(own.AwaitApproval(1).RequestID) + "/resolve"
	refused, _ := crew.HTTP(ci, resolve, changes)
	accepted, _ := crew.HTTP(crew.Credentials.Token, resolve, changes)
	crewtest.Equal(t, fmt.Sprint(refused, accepted), "403 200")
	crew.Axcrew("approve", string(own.AwaitApproval(2).RequestID))
	own.Await("task.ready", "deploy")
	crewtest.Eventually(t, func() bool { return strings.Contains(own.Task("deploy").Reason, "with --ci") })
	conversation, err := crew.Client.Conversation(crew.Context(), own.ID, own.Task("agent"))
	crewtest.Must(t, err)
	crewtest.Equal(t, slices.ContainsFunc(conversation, func(u acp.Update) bool { return u.Text == "Two\n\na.go:3: Rename" }), true)
}
