package proto

import (
	"strconv"
	"time"

	"github.com/axcrew/axcrew/proto/lazy"
)

// WorkspaceRoot is where a task's workspaces are unless it says otherwise.
const WorkspaceRoot = "/workspace"

// CommitID is a git commit's SHA-1, in full.
type CommitID string

var commitIDPattern = lazy.Regexp(`^[0-9a-f]{40}$`)

// Valid reports whether id has the form of a commit's ID, and so is safe to give to git.
func (id CommitID) Valid() bool { return commitIDPattern().MatchString(string(id)) }

// Repo is a git repository that a run works on.
type Repo struct {
	// Name is unique in the run.
	Name string `json:"name"`
	// URL is where devices fetch from, unless there is a Source, and where they push to.
	URL string `json:"url,omitempty"`
	// Branch is a branch, a tag, a commit or a full ref. It is the remote's default branch if it is empty.
	Branch string `json:"branch,omitempty"`
	Depth  int    `json:"depth,omitempty"`
	// Secret holds a token for URL, USER:PASSWORD, or a private key for SSH.
	Secret *SecretRef `json:"secret,omitempty"`
	// KnownHosts has the keys of an SSH host, in the form of OpenSSH's file.
	KnownHosts string `json:"known_hosts,omitempty"`
	// Forge is empty if the name of the host says it.
	Forge ForgeKind `json:"forge,omitempty"`
	// NoSubmodules leaves their folders empty, and NoLFS leaves pointers in place of content.
	NoSubmodules bool    `json:"no_submodules,omitempty"`
	NoLFS        bool    `json:"no_lfs,omitempty"`
	Source       *Source `json:"source,omitempty"`
}

// Source is a commit that the submitter has sent to the gateway.
type Source struct {
	Commit CommitID `json:"commit"`
	// Lineage is a hash of the first commits of its history. A commit is sent
	// as its difference from an earlier one of the same lineage.
	Lineage string `json:"line"`
	// Shallow lists the commits whose parents the submitter does not have.
	Shallow []CommitID `json:"shallow,omitempty"`
	// Project is a hash that all clones of a repository share. It keys build caches.
	Project string `json:"project"`
	// Name is that of its folder.
	Name string `json:"name,omitempty"`
	// Origin is the address of the submitter's remote of that name.
	Origin string `json:"origin,omitempty"`
	// Outline names the [ObjectContent] that has its branch's name, its tags and those of its submodules.
	Outline string `json:"outline,omitempty"`
	// HasParts is whether it has submodules, or files in Git LFS.
	HasParts bool `json:"has_parts,omitempty"`
}

// SentRepository is a repository as it was last sent with a token. More runs can start from that.
type SentRepository struct {
	Source
	Author Author  `json:"author"`
	Sender TokenID `json:"token_id"`
	// Run is the latest to have started from it, and SentAt when the first did.
	Run    RunID     `json:"run_id"`
	SentAt time.Time `json:"sent_at"`
}

// Author is who a run's commits are by.
type Author struct {
	Name  string `json:"name"`
	Email string `json:"email,omitempty"`
}

// Workspace is a folder of a task.
type Workspace struct {
	Name string `json:"name"`
	// Path is absolute.
	Path      string     `json:"path"`
	Checkouts []Checkout `json:"checkouts,omitempty"`
	// Goal is what an agent does in it before the task starts.
	Goal string      `json:"goal,omitempty"`
	MCP  []MCPServer `json:"mcp,omitempty"`
	// Skills is a folder of skills, relative to Path.
	Skills string `json:"skills,omitempty"`
}

// Checkout places one of the run's repositories in a workspace.
type Checkout struct {
	Repo string `json:"repo"`
	// Dir is relative to the workspace, and does not leave it.
	Dir string `json:"dir"`
	// Secret is needed of the device to fetch or push.
	Secret *SecretRef `json:"secret,omitempty"`
	// Parts is whether it may have submodules or files in Git LFS to fill in. That keeps it from a device that would not.
	Parts bool `json:"parts,omitempty"`
}

// Heads says where work stands in each repository, by name: at the merge of
// these commits, in this order. A repository without any is at the run's base.
type Heads map[string][]CommitID

// MaxHeads bounds the commits that one task starts from.
const MaxHeads = 1000

// RepoState is where a run has taken a repository.
type RepoState struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
	// Base is empty until a device has looked the branch up.
	Base CommitID `json:"base,omitempty"`
	// Heads are those of the run's last tasks.
	Heads []CommitID `json:"heads,omitempty"`
}

// Handover is what an attempt gets from earlier ones, and needs in order to hand on to later ones.
type Handover struct {
	// Token opens the run's objects at [AttemptObjectsPath].
	Token string `json:"token"`
	// Repos are those that the task checks out.
	Repos []Repo `json:"repos,omitempty"`
	// Bases has the commit that the whole run starts from, for each repository where that is settled.
	Bases map[string]CommitID `json:"bases,omitempty"`
	Heads Heads               `json:"heads,omitempty"`
	// Branches has the work of each need, for a task with `from`.
	Branches []Branch `json:"branches,omitempty"`
	// Inputs are the attempts whose artifacts it is offered.
	Inputs []AttemptID `json:"inputs,omitempty"`
	// Follows has the attempts whose builds it may go on from, if its device has them.
	Follows []AttemptID `json:"follows,omitempty"`
	Author  Author      `json:"author"`
	// StartedAt dates merges, so that the same merge is the same commit on every device.
	StartedAt time.Time `json:"started_at"`
	// Reviewed says that a gate follows the task, and needs a [Change] to show.
	Reviewed bool `json:"reviewed,omitempty"`
}

// RepoCommit is a commit of one of a run's repositories.
type RepoCommit struct {
	Repo   string   `json:"repo"`
	Commit CommitID `json:"commit"`
}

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
