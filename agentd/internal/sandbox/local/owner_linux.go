package local

import (
	"os"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// Owner implements [sandbox.Local].
func (s *box) Owner() (uid, gid int, renamed bool) {
	uid, gid = guest.IDs()
	return uid, gid, s.level == Namespaces && !s.spec.Root.AsRoot && uid != os.Geteuid()
}
