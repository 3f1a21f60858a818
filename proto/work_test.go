package proto

import (
	"reflect"
	"testing"
)

func TestARecordOfWorkKeepsWhatWasSentButNoDiffOfAnotherCommit(t *testing.T) {
	earlier := Work{Commits: map[string]CommitID{"app": "a", "lib": "b"}, Patch: "p", Artifacts: []Artifact{{Path: "x", Size: 1}, {Path: "y"}}}
	kept := earlier
	kept.Kept = &Kept{Path: "/work"}
	for _, c := range []struct{ sent, want Work }{
		{Work{Kept: kept.Kept}, kept},
		{
			Work{Commits: map[string]CommitID{"app": "c"}, Artifacts: []Artifact{{Path: "x", Size: 2}}},
			Work{Commits: map[string]CommitID{"app": "c", "lib": "b"}, Artifacts: []Artifact{{Path: "x", Size: 2}, {Path: "y"}}},
		},
	} {
		if got := c.sent.Over(earlier); !reflect.DeepEqual(got, c.want) {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
}
