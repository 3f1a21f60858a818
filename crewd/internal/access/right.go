package access

import (
	"maps"
	"slices"

	"github.com/axcrew/axcrew/proto"
)

// Right is something that a role may be allowed to do. It reads as a verb.
type Right string

// The rights.
const (
	// None needs no token at all.
	None Right = ""
	// Attempt is no role's. It takes the pass that a device gets with an assignment.
	Attempt Right = "act for an attempt"
	Read    Right = "read"
	// Submit covers cancelling and retrying the runs that the same token submitted.
	Submit     Right = "start runs"
	Operate    Right = "control the runs of others"
	Save       Right = "change saved resources"
	Approve    Right = "answer approvals"
	Administer Right = "manage devices, tokens and invitations"
)

var rights = map[proto.Role][]Right{
	proto.RoleAdmin:    {Read, Submit, Operate, Save, Approve, Administer},
	proto.RoleOperator: {Read, Submit, Operate, Save, Approve},
	proto.RoleApprover: {Read, Approve},
	proto.RoleCI:       {Read, Submit},
	proto.RoleViewer:   {Read},
}

// Roles returns those that have the right, in alphabetical order.
func (r Right) Roles() []proto.Role {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(rights)), func(role proto.Role) bool { return !slices.Contains(rights[role], r) })
}

// Require refuses an actor whose role lacks a right.
func Require(who proto.Actor, right Right) error {
	if slices.Contains(rights[who.Role], right) {
		return nil
	}
	return proto.Errorf(proto.CodeForbidden, "the role %s may not %s", who.Role, right).
		WithHint("Ask an admin for a token with a role that may.")
}
