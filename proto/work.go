package proto

import (
	"maps"
	"slices"
	"strconv"
	"time"
)

// Work is what an attempt left behind, whether or not its result counted.
type Work struct {
	// Commits has one for each repository that it changed.
	Commits  map[string]CommitID `json:"commits,omitempty"`
	Branches []Branch            `json:"branches,omitempty"`
	// Parts are what those commits refer to: new commits of submodules, and new content in Git LFS.
	Parts []Object `json:"parts,omitempty"`
	// Patch names the [ObjectDiff] with what it changed. In the first format, Diff named a blob instead.
	Patch     string     `json:"patch,omitempty"`
	Diff      string     `json:"diff,omitempty"`
	Artifacts []Artifact `json:"artifacts,omitempty"`
	Kept      *Kept      `json:"kept,omitempty"`
}

// Over returns w with what it lacks of an earlier record of the same attempt. A daemon that takes an
// attempt over starts its record anew, and may be able to send less than the last one had.
func (w Work) Over(earlier Work) Work {
	commits := map[string]CommitID{}
	maps.Copy(commits, earlier.Commits)
	maps.Copy(commits, w.Commits)
	if w.Patch == "" && maps.Equal(commits, earlier.Commits) {
		w.Patch, w.Diff = earlier.Patch, earlier.Diff
	}
	w.Commits = commits
	w.Parts = union(w.Parts, earlier.Parts, func(o Object) Object { return o })
	w.Branches = union(w.Branches, earlier.Branches, func(b Branch) [2]string { return [2]string{b.Repo, b.Name} })
	w.Artifacts = union(w.Artifacts, earlier.Artifacts, func(a Artifact) string { return a.Path })
	return w
}

// union returns all, and then those of more that have a new key.
func union[T any, K comparable](all, more []T, key func(T) K) []T {
	has := make(map[K]bool, len(all))
	for _, item := range all {
		has[key(item)] = true
	}
	return slices.Concat(all, slices.DeleteFunc(slices.Clone(more), func(item T) bool { return has[key(item)] }))
}

// Branch is a task's commit that its checkout did not end on: that of a side branch, or of a stash.
// No other task gets it, but it can be pulled.
type Branch struct {
	Repo   string   `json:"repo"`
	Name   string   `json:"name"`
	Commit CommitID `json:"commit"`
}

// Kept says that some of an attempt's work could not be handed on, and where it still is.
type Kept struct {
	Reason string `json:"reason"`
	// Device is a name, and Path a folder there.
	Device string    `json:"device"`
	Path   string    `json:"path"`
	Until  time.Time `json:"until"`
}

// Artifact is a file that a task kept.
type Artifact struct {
	Task string `json:"task"`
	// Path is slash-separated, and relative to the task's working folder.
	Path string `json:"path"`
	Size int64  `json:"size"`
	// SHA256 is in hex, and names the blob.
	SHA256     string `json:"sha256"`
	Executable bool   `json:"executable,omitempty"`
	// Link is set for a symbolic link to another of the task's artifacts. The blob then has this text.
	Link string `json:"link,omitempty"`
}

// ObjectKind is a kind of thing that a run keeps in the gateway's object store.
type ObjectKind string

// Object names one of a run's objects.
type Object struct {
	Kind ObjectKind `json:"kind"`
	Name string     `json:"name"`
}

// The kinds of object.
const (
	// ObjectCommit is a git bundle, named by the commit that it leads to.
	ObjectCommit ObjectKind = "commit"
	// ObjectBlob is any bytes, named by their SHA-256.
	ObjectBlob ObjectKind = "blob"
	// ObjectContent is named by its SHA-256 too, but is kept as long as the commits that need it. It is a file in Git LFS, or a source's outline.
	ObjectContent ObjectKind = "content"
	// ObjectDiff is a unified diff or a [Listing], named by its SHA-256.
	ObjectDiff ObjectKind = "diff"
	// ObjectWork is a [Work] as JSON, named by [AttemptID.WorkName].
	ObjectWork ObjectKind = "work"
)

const (
	// AttemptObjectsPath is where a device gets and puts objects. A kind and a name follow it.
	AttemptObjectsPath = "/api/attempt/objects/"
	// MaxObjectBytes bounds a bundle or an artifact.
	MaxObjectBytes = 16 << 30
	// MaxWorkBytes bounds an object of kind work.
	MaxWorkBytes = 8 << 20
)

// WorkName names the attempt's [Work].
func (a AttemptID) WorkName() string { return a.Task + "." + strconv.Itoa(a.Number) }

// KnownSource is the body, and the reply, of POST /api/sources/{line}/known.
// The reply has only the first commit that the gateway has, if any, and all the contents that it has.
type KnownSource struct {
	Commits []CommitID `json:"commits" maxItems:"200"`
	// Contents each name an [ObjectContent].
	Contents []string `json:"contents,omitempty" maxItems:"1000"`
	// Further is set in each request for a run but the first.
	Further bool `json:"further,omitempty"`
}
