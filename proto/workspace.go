package proto

import (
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
