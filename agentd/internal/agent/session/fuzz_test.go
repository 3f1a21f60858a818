package session

import (
	"os"
	"path/filepath"
	"testing"
)

// FuzzOpen checks that a session with anything appended is either refused, or opens and then opens again.
func FuzzOpen(f *testing.F) {
	f.Add([]byte(`{"prompt":{"key":"k","text":"go"}}` + "\n" + `{"result":{}}` + "\n"))
	f.Add([]byte(`{"reply":{"mess`))
	f.Fuzz(func(t *testing.T, tail []byte) {
		store := Store{Dir: t.TempDir()}
		reopen := func() error {
			s, err := store.Open("s", Header{})
			if err != nil {
				return err
			}
			return s.Close()
		}
		path := filepath.Join(store.Dir, "s"+Ext)
		if err := reopen(); err != nil {
			t.Fatal(err)
		}
		header, _ := os.ReadFile(path)
		if err := os.WriteFile(path, append(header, tail...), 0o600); err != nil {
			t.Fatal(err)
		}
		if reopen() == nil {
			if err := reopen(); err != nil {
				t.Errorf("opening it broke it: %v", err)
			}
		}
	})
}
