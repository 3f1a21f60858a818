package proto

import "strings"

// A person names a run or an approval by its ID, by the start of that, with or without "run_" or "req_", or by [Last].

// Last names the latest run that the caller's token has started, or the approval that this run waits for.
const Last = "last"

// IDKind is how the IDs of one kind of thing start.
type IDKind string

// The kinds of thing that have short names.
const (
	RunIDs      IDKind = "run_"
	ApprovalIDs IDKind = "req_"
)

// KindOfID returns the kind that a name says it is of, or "" if it does not say.
func KindOfID(name string) IDKind {
	for _, kind := range []IDKind{RunIDs, ApprovalIDs} {
		if strings.HasPrefix(name, string(kind)) {
			return kind
		}
	}
	return ""
}

// IsWhole reports whether name is as long as an ID of this kind, and so needs no looking up.
func (k IDKind) IsWhole(name string) bool {
	return k != "" && KindOfID(name) == k && len(name) >= len(k)+idLength
}

// Named is the body of GET /api/ids/{name}.
type Named struct {
	ID string `json:"id"`
}
