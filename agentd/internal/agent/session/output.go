package session

import (
	"fmt"
	"os"
	"path/filepath"
)

func (st Store) outputDir(id string) string { return filepath.Join(st.Dir, id+".output") }

// SaveOutput keeps the whole of a result that was too long for the context.
func (s *Session) SaveOutput(name, text string) error {
	dir := s.store.outputDir(s.ID)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
}

// Output returns what SaveOutput kept.
func (s *Session) Output(name string) (string, error) {
	if validID().MatchString(name) {
		if data, err := os.ReadFile(filepath.Join(s.store.outputDir(s.ID), name)); err == nil {
			return string(data), nil
		}
	}
	return "", fmt.Errorf("there is no saved output %q", name)
}
