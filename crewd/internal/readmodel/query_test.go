package readmodel

import (
	"path/filepath"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

func TestRunsAreSelectedByStatusAndWorkflow(t *testing.T) {
	s, err := Open(filepath.Join(t.TempDir(), "index.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.Update(Change{Runs: []Run{
		Described(proto.Run{RunSummary: proto.RunSummary{ID: "a", Workflow: "build", Status: proto.RunFailed}}),
		Described(proto.Run{RunSummary: proto.RunSummary{ID: "b", Workflow: "é<b>", Status: proto.RunFailed}}),
		Described(proto.Run{RunSummary: proto.RunSummary{ID: "c", Workflow: "builder", Status: proto.RunCompleted, Params: map[string]string{"workflow": "build", "status": "failed"}}}),
	}})
	for filter, want := range map[[2]string]proto.RunID{{}: "cba", {"failed"}: "ba", {"", "build"}: "a", {"failed", "é<b>"}: "b", {"completed", "build"}: ""} {
		page, err := s.Runs(RunFilter{Status: proto.RunStatus(filter[0]), Workflow: filter[1]}, Paging{Limit: 10})
		var got proto.RunID
		for _, run := range page.Items {
			got += run.ID
		}
		if err != nil || got != want {
			t.Errorf("%q selects %q (%v), want %q", filter, got, err, want)
		}
	}
}
