package local

import "os"

// Folder implements [sandbox.Local].
func (s *box) Folder(target string) (*os.Root, error) { return os.OpenRoot(s.Path(target)) }
