package commits

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// Where a clone keeps its refs.
const (
	Branches = "refs/heads/"
	Tags     = "refs/tags/"
	Tracking = "refs/remotes/origin/"
)

// Outline is what makes a checkout look like a person's clone, besides its commits.
type Outline struct {
	// Branch is the one that is checked out, and Default the remote's. Either may be empty.
	Branch  string `json:"branch,omitempty"`
	Default string `json:"default,omitempty"`
	// Commit is set if the person has sent it, with the rest.
	Commit proto.CommitID `json:"commit,omitempty"`
	// Refs are by their full names. Each leads to the history of the run's base, or of the remote's branches among them.
	Refs map[string]proto.CommitID `json:"refs,omitempty"`
	// TagObjects is a pack of the annotated tags, for a repository that lacks them.
	TagObjects []byte `json:"tag_objects,omitempty"`
	// Submodules are by path.
	Submodules map[string]Outline `json:"submodules,omitempty"`
	// LeftOut is set for a submodule that the person has not checked out.
	LeftOut bool `json:"left_out,omitempty"`
}

// Published returns the commits of the remote's branches.
func (o Outline) Published() (tips []proto.CommitID) {
	for _, name := range []string{o.Default, o.Branch} {
		if id := o.Refs[Tracking+name]; id.Valid() && !slices.Contains(tips, id) {
			tips = append(tips, id)
		}
	}
	return tips
}

// PackTags returns the objects that refs need besides the history of the tips.
func (g Git) PackTags(ctx context.Context, refs map[string]proto.CommitID, tips []proto.CommitID) ([]byte, error) {
	revisions := Not(tips)
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if strings.HasPrefix(name, Tags) {
			revisions = append(revisions, string(refs[name]))
		}
	}
	if len(revisions) == len(tips) {
		return nil, nil
	}
	var pack bytes.Buffer
	err := Given(g, revisions, "\n")(ctx, Call{Args: []string{"pack-objects", "--quiet", "--revs", "--window=0", "--stdout"}, Stdout: &pack})
	return pack.Bytes(), err
}

// AddPack adds what [Git.PackTags] has returned to the repository.
func (g Git) AddPack(ctx context.Context, pack []byte) error {
	if len(pack) == 0 {
		return nil
	}
	return g(ctx, Call{Args: []string{"index-pack", "--stdin"}, Stdin: bytes.NewReader(pack)})
}

// Not returns the revisions that leave out the history of some commits.
func Not(ids []proto.CommitID) []string { return Args("^", ids...) }
