package journal

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/axcrew/axcrew/proto"
)

// crash closes the files with nothing more written.
func (j *Journal) crash() {
	_ = j.intake.file.Close()
	_ = j.db.Close()
}

func (j *Journal) begin(t rapid.TB, task string, size int) proto.AttemptID {
	a := proto.Assignment{Attempt: proto.AttemptID{Run: "run", Task: task, Number: 1}}
	a.Task.Run = strings.Repeat("x", size)
	if err := j.Begin(j.Take([]proto.Assignment{a})); err != nil {
		t.Fatal(err)
	}
	return a.Attempt
}

func TestACrashLosesNoAttemptThatHasBegun(t *testing.T) {
	dir, runs := t.TempDir(), 0
	rapid.Check(t, func(r *rapid.T) {
		runs++
		path := filepath.Join(dir, fmt.Sprint(runs))
		j := open(t, path)
		defer func() { j.crash() }()
		running := map[proto.AttemptID]bool{}
		for _, step := range rapid.SliceOfN(rapid.SampledFrom([]string{"begin", "begin", "finish", "save", "crash"}), 0, 12).Draw(r, "steps") {
			task := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(r, "task")
			switch id := (proto.AttemptID{Run: "run", Task: task, Number: 1}); step {
			case "begin":
				running[j.begin(r, task, rapid.SampledFrom([]int{0, intakeBytes / 2, intakeBytes}).Draw(r, "size"))] = true
			case "finish":
				j.Post(proto.Report{Attempt: id, Result: &proto.Result{}})
				batch, _ := j.Batch()
				j.Acknowledge(batch)
				delete(running, id)
			case "save":
				_ = j.Save()
			case "crash":
				j.crash()
				j = open(t, path)
			}
			for id := range running {
				if !slices.Contains(j.Holding(), id) {
					r.Fatalf("%s is lost", id)
				}
			}
		}
	})
}

func TestTheIntakeGivesBackOnlyWholeLinesSinceTheLastCommit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	j := open(t, path)
	for _, task := range []string{"old-1", "old-2", "old-3"} {
		j.Post(proto.Report{Attempt: j.begin(t, task, 0), Result: &proto.Result{}})
	}
	batch, _ := j.Batch()
	j.Acknowledge(batch)
	_ = j.Save()
	j.begin(t, "whole", 0)
	j.crash()
	j = open(t, path)
	j.begin(t, "torn!", 0)
	j.crash()
	data, _ := os.ReadFile(path + "-intake")
	_ = os.WriteFile(path+"-intake", bytes.Replace(data, []byte("torn!"), []byte("torn\x00"), 1), 0o600)

	j = open(t, path)
	defer j.Close()
	if got := fmt.Sprint(j.Holding()); got != "[run/whole/1]" {
		t.Errorf("it holds %s", got)
	}
}

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can give another
