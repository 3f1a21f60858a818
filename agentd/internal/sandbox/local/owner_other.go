//go:build !linux

package local

// Owner implements [sandbox.Local].
func (*box) Owner() (uid, gid int, renamed bool) { return 0, 0, false }
