package events

import "github.com/axcrew/axcrew/proto"

// WorkspacePinned says which commit of a repository the whole run starts from.
type WorkspacePinned struct{ proto.RepoCommit }

// WorkspaceChanged records a diff that a later gate will show.
type WorkspaceChanged struct{ proto.Change }

// WorkspacePushed says that a task is about to move a branch, or has.
type WorkspacePushed struct {
	proto.Push
	// URL is the repository's address.
	URL string `json:"url"`
}

func (WorkspacePushed) Kind() Kind  { return "workspace.pushed" }
func (WorkspacePinned) Kind() Kind  { return "workspace.pinned" }
func (WorkspaceChanged) Kind() Kind { return "private.workspace_changed" }
