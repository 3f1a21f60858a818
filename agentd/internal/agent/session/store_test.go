package session

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	header = `{"session":{"version":1}}` + "\n"
	goal   = `{"goal":{"text":"go"}}` + "\n"
)

func TestOnlyATornEndIsDropped(t *testing.T) {
	for log, want := range map[string]string{
		header + goal + `{"repl`:                       "",
		header + goal + "\x00\x00\x00\"}}\n":           "",
		header + "{\"goal\n" + goal:                    "s.jsonl:2:",
		header + goal + `{"result":{"call":3}}` + "\n": "s.jsonl:3: the record does not follow",
		`{"session":{"version":2}}` + "\n" + goal:      "upgrade ax",
		goal: "s.jsonl:1:",
	} {
		store := Store{t.TempDir()}
		path := filepath.Join(store.Dir, "s.jsonl")
		if err := os.WriteFile(path, []byte(log), 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := store.Open("s", Header{})
		if want == "" && err == nil {
			err, log = s.Close(), header+goal
		}
		if after, _ := os.ReadFile(path); string(after) != log || (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%q became %q: %v", log, after, err)
		}
	}
}

func TestASessionHasOneWriter(t *testing.T) {
	store := Store{t.TempDir()}
	for range 2 {
		s, err := store.Open("s", Header{})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := store.Open("s", Header{}); !errors.Is(err, ErrBusy) {
			t.Errorf("got %v", err)
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
