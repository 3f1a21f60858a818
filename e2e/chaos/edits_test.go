//go:build linux && chaos

package chaos

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// Each task that edits writes its attempt's number to a file of its own name, and then has a witness
// outside the crew note that: a shell task appends to a file, and an agent's model sees its result.
// All the artifacts together are too small to relieve a full disk, so retention deletes none.
const (
	edit = `echo $AX_ATTEMPT > $AX_TASK.txt && echo edited $AX_RUN $AX_TASK $AX_ATTEMPT`

	editingTasks    = 6
	editingWorkflow = `
  params: {key: }
  defaults: {workspaces: [app], retries: 60, lostAfter: 2s}
  tasks:
    - name: shell
      matrix: {n: [1, 2, 3]}
      sandbox: none
      artifacts: [out]
      run: |
        ` + edit + ` >> %s
        mkdir out; head -c 300000 /dev/urandom > out/data; (cd out; sha256sum data > sum); sleep 1
    - {name: agent, prompt: Edit, check: test -s agent.txt}
    - {name: test, needs: [shell, agent], run: 'for n in 1 2 3; do (cd $AX_ARTIFACTS/shell-$n/out; sha256sum -c sum); done'}
    - {name: ship, needs: [test], approval: ok, push: "${{ params.key }}"}
`
)

// project is a repository that runs work on, as people's do.
type project struct {
	clone, remote crewtest.Repo
	model         *modeltest.Server
	witness       string
	// editing has the runs that a client was told had started.
	editing []string
}

func newProject(t *testing.T) project {
	clone := crewtest.NewRepo(t, ".gitignore", "out\n")
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		if strings.HasPrefix(r.Prompt(), talkPrompt) {
			return talker(r)
		}
		if !slices.ContainsFunc(r.Results(), func(result string) bool { return strings.Contains(result, "edited run_") }) {
			return modeltest.Shell(edit)
		}
		return modeltest.Say("Done.")
	})
	return project{clone: clone, remote: clone.Clone("--bare"), model: model, witness: filepath.Join(t.TempDir(), "witness")}
}

func (w *world) submitEdits(period time.Duration) {
	file := w.client.Write("edits.yaml", crewtest.Manifest(proto.KindWorkspace, "app", "{git: [{repo: "+w.remote.Dir+", dir: .}]}")+
		crewtest.Manifest(proto.KindWorkflow, "edits", fmt.Sprintf(editingWorkflow, w.witness)))
	w.editing = w.spread(*edits, period, file, "--repo", w.clone.Dir)
}

var witnessed = regexp.MustCompile(`edited (run_\w+) (\S+) (\d+)`)

func (w *world) finishedEdits() map[proto.AttemptID]bool {
	seen, err := os.ReadFile(w.witness)
	crewtest.Must(w.t, err)
	for _, r := range w.model.Requests() {
		seen = fmt.Appendln(seen, r.Results())
	}
	all := map[proto.AttemptID]bool{}
	for _, match := range witnessed.FindAllStringSubmatch(string(seen), -1) {
		number, _ := strconv.Atoi(match[3])
		all[proto.AttemptID{Run: proto.RunID(match[1]), Task: match[2], Number: number}] = true
	}
	return all
}

var keptAt = regexp.MustCompile(`kept on \S+ in (\S+),`)

// checkEdits checks that every edit which a task finished can be pulled, or is where the crew has said that it is kept.
func (w *world) checkEdits(reported map[proto.AttemptID]*proto.Kept) {
	counts := map[string]int{}
	deadline := time.Now().Add(crewtest.Timeout) // a device may still be handing on a superseded attempt
	for id := range w.finishedEdits() {
		where := w.findEdit(id, reported[id])
		for ; where == "lost" && time.Now().Before(deadline); where = w.findEdit(id, reported[id]) {
			time.Sleep(faultEvery)
		}
		counts[where]++
		if where == "lost" {
			w.t.Errorf("the edit of %s is lost:\n%s", id, w.story(id))
		}
	}
	w.t.Logf("edits in %d runs: %v", len(w.editing), counts)
}

// story returns a task's events, and what the devices have logged of one of its attempts.
func (w *world) story(id proto.AttemptID) string {
	lines := slices.DeleteFunc(strings.Split(w.insist("watch", "--json", string(id.Run)), "\n"), func(line string) bool { return !strings.Contains(line, id.Task) })
	for _, d := range w.devices {
		for _, p := range d.launched {
			for line := range strings.SplitSeq(p.Stderr.String(), "\n") {
				if strings.Contains(line, id.String()) {
					lines = append(lines, d.name+": "+line)
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}

func (w *world) findEdit(id proto.AttemptID, reported *proto.Kept) string {
	file, want, branch := id.Task+".txt", strconv.Itoa(id.Number), "try/"+rand.Text()
	pull := w.client.In(w.clone.Dir).Start("axcrew", "pull", string(id.Run)+"/"+id.Task, "--attempt", want, "--branch", branch)
	if pull.Wait() == 0 && w.clone.Git("ls-tree", branch, file) != "" && w.clone.Git("show", branch+":"+file) == want {
		return "pulled"
	}
	if said := keptAt.FindStringSubmatch(pull.Stderr.String()); said != nil {
		reported = &proto.Kept{Path: said[1]}
	}
	if reported != nil {
		if data, _ := os.ReadFile(filepath.Join(reported.Path, file)); string(data) == want+"\n" {
			return "kept"
		}
	}
	return "lost"
}

// checkPushes checks that each run has pushed the work of its tasks' last attempts, and no commit that its gate did not show.
func (w *world) checkPushes(runs []proto.Run) {
	for _, run := range runs {
		if run.Status != proto.RunCompleted {
			w.t.Errorf("%s is %s: %+v", run.ID, run.Status, run.Tasks)
			continue
		}
		branch := run.Params["key"]
		for _, task := range run.Tasks[:editingTasks-2] {
			crewtest.Equal(w.t, w.remote.Git("show", branch+":"+task.Name+".txt"), strconv.Itoa(task.Attempt))
		}
		shown := w.insist("get", "approvals", "--all", "--run", string(run.ID), "-o", "json")
		crewtest.Contains(w.t, shown, strings.Fields(w.remote.Git("rev-list", "--no-merges", "main.."+branch))...)
	}
}
