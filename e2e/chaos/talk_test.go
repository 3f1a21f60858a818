//go:build linux && chaos

package chaos

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

const (
	talkPrompt      = "Talk in "
	talkingWorkflow = `
  params: {key: }
  defaults: {workspaces: [app], retries: 60, lostAfter: 2s}
  tasks:
    - {name: agent, prompt: "` + talkPrompt + `${{ run.id }}"}
    - name: test
      needs: [agent]
      run: sleep 1; echo again=$((AX_ATTEMPT % 3)) >> "$AX_OUTPUT"
      revise: {task: agent, max: 50, if: tasks.test.outputs.again == 1}
    - {name: ship, needs: [test], approval: ok, push: "${{ params.key }}"}
`
)

// talks is a few runs whose agents get replies and requests for changes, each with a word of its own.
type talks struct {
	runs []string

	mu    sync.Mutex
	words int
	// accepted has, by run, the words that a client was told had arrived.
	accepted map[string][]string
}

func talker(r modeltest.Request) modeltest.Reply {
	if r.Messages[len(r.Messages)-1].Role == "tool" {
		return modeltest.Say("Done.")
	}
	return modeltest.Shell("date +%N >> notes.txt; sleep 0.5")
}

// talk starts the runs, and replies to them at random moments of a period.
func (w *world) talk(period time.Duration) {
	file := w.client.Write("talk.yaml", crewtest.Manifest(proto.KindWorkspace, "app", "{git: [{repo: "+w.remote.Dir+", dir: .}]}")+
		crewtest.Manifest(proto.KindWorkflow, "talk", talkingWorkflow))
	end := time.Now().Add(period)
	w.talks.runs = w.spread(max(*edits/10, 1), 0, file, "--repo", w.clone.Dir)
	for ; time.Now().Before(end) && !w.t.Failed(); time.Sleep(rand.N(4 * faultEvery)) {
		run := w.talks.runs[rand.N(len(w.talks.runs))]
		w.reply(run, run)
	}
}

// reply sends a new word, to a run or to its gate. One that fails may or may not have arrived.
func (w *world) reply(run, to string) {
	t := &w.talks
	t.mu.Lock()
	t.words++
	word := fmt.Sprintf("word%d.", t.words)
	t.mu.Unlock()
	if w.client.Start("axcrew", "reply", "--detach", to, word).Wait() == 0 {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.accepted[run] = append(t.accepted[run], word)
	}
}

var aWord = regexp.MustCompile(`word\d+\.`)

// checkTalks checks that a model was never shown a word twice and was shown all that arrived, and that what was pushed is what was approved last.
func (w *world) checkTalks(runs []proto.Run) {
	for _, run := range runs {
		accepted, whole := w.talks.accepted[string(run.ID)], false
		for _, r := range w.model.Requests() {
			if !strings.HasPrefix(r.Prompt(), talkPrompt+string(run.ID)) {
				continue
			}
			shown := aWord.FindAllString(string(r.Body), -1)
			if len(slices.Compact(slices.Sorted(slices.Values(shown)))) != len(shown) {
				w.t.Fatalf("in %s, the model was shown %v", run.ID, shown)
			}
			whole = whole || !slices.ContainsFunc(accepted, func(word string) bool { return !slices.Contains(shown, word) })
		}
		if !whole || run.Status != proto.RunCompleted {
			w.t.Errorf("%s is %s, and whether its model was shown all of %v is %t: %+v", run.ID, run.Status, accepted, whole, run.Tasks)
			continue
		}
		last := crewtest.Decode[[]proto.Approval](w.t, w.insist("get", "approvals", "--all", "--run", string(run.ID), "-o", "json"))[0]
		crewtest.Equal(w.t, fmt.Sprint(last.Status, " ", last.Changes[0].Commit), "allowed "+w.remote.Git("rev-parse", run.Params["key"]))
		w.t.Logf("%s: %d messages, %d attempts", run.ID, len(accepted), run.Tasks[0].Attempt)
	}
}
