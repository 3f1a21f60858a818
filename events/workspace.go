package events

import "github.com/axcrew/axcrew/proto"

// WorkspacePinned says which commit of a repository the whole run starts from.
type WorkspacePinned struct{ proto.RepoCommit }

// WorkspaceChanged records a diff that a later gate will show.
type WorkspaceChanged struct{ proto.Change }

func (WorkspacePinned) Kind() Kind  { return "workspace.pinned" }
func (WorkspaceChanged) Kind() Kind { return "private.workspace_changed" }
