//go:build linux || darwin

package local

import (
	"os"
	"strconv"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// Folder implements [sandbox.Local].
func (s *box) Folder(target string) (*os.Root, error) {
	if s.level != Namespaces {
		return os.OpenRoot(s.Path(target))
	}
	reply, err := s.guest.call(&guest.Message{Op: guest.OpenFolder, Command: guest.Command{Dir: s.Path(target)}})
	if err != nil {
		return nil, err
	}
	defer guest.CloseFiles(reply.FDs...)
	return os.OpenRoot("/proc/self/fd/" + strconv.Itoa(reply.FDs[0]))
}
