package session

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/proto/lazy"
	"github.com/axcrew/axcrew/proto/privatefile"
)

// Ext ends the name of a session's log.
const Ext = ".jsonl"

var (
	// ErrBusy is returned for a session that already has a writer.
	ErrBusy = errors.New("it is in use by another process")
	// ErrBadID is returned for an ID that could not name a file.
	ErrBadID = errors.New("a session ID has only letters, digits, '.', '_' and '-', and begins with a letter or digit")

	validID = lazy.Regexp(`^[A-Za-z0-9][\w.-]*$`)
)

// A Store is a folder of sessions.
type Store struct{ Dir string }

// NewID returns an ID that no session has.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

func (st Store) path(id string) (string, error) {
	if !validID().MatchString(id) {
		return "", fmt.Errorf("%q: %w", id, ErrBadID)
	}
	return filepath.Join(st.Dir, id+Ext), nil
}

// Has reports whether a session has been begun.
func (st Store) Has(id string) bool {
	path, err := st.path(id)
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil
}

// Open takes the only right to write a session, and begins it with h if it is new.
func (st Store) Open(id string, h Header) (*Session, error) {
	path, err := st.path(id)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(st.Dir, 0o700); err != nil {
		return nil, err
	}
	s := newSession(id)
	s.store, s.lock = st, flock.New(filepath.Join(st.Dir, id+".lock"))
	if ok, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !ok {
		return nil, fmt.Errorf("session %s: %w", id, ErrBusy)
	}
	if s.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		err = s.recover(h)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func newSession(id string) *Session {
	return &Session{ID: id, ended: map[string]Goal{}, steered: map[string]bool{}, callIDs: map[string]bool{}, grants: map[permission.Grant]bool{}}
}

func (s *Session) recover(h Header) error {
	end, err := scan(s.file, s.apply)
	if err != nil {
		return err
	}
	if err := s.file.Truncate(end); err != nil {
		return err
	}
	if _, err := s.file.Seek(end, io.SeekStart); err != nil || end > 0 {
		return err
	}
	h.Version = version
	if err := s.Append(Record{Header: &h}); err != nil {
		return err
	}
	dir, err := os.Open(s.store.Dir)
	if err != nil {
		return err
	}
	_ = dir.Sync() // Not every system can flush a folder.
	return dir.Close()
}

// scan visits each record, and returns where the last one ends. A last line
// that is torn was never acknowledged, so it is left out. Damage elsewhere is an error.
func scan(f *os.File, visit func(Record) error) (end int64, err error) {
	lines := bufio.NewReaderSize(f, 64<<10)
	for n := 1; ; n++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return end, nil
		} else if err != nil {
			return 0, err
		}
		var r Record
		err = json.Unmarshal(line, &r)
		switch _, more := lines.Peek(1); {
		case r.Header != nil && r.Header.Version > version:
			err = fmt.Errorf("the session has format %d, and this ax reads up to %d; upgrade ax", r.Header.Version, version)
		case err != nil && more != nil && bytes.IndexByte(line, 0) >= 0: // A power cut leaves zeros.
			return end, nil
		case err == nil && (n == 1) != (r.Header != nil):
			err = errOutOfPlace
		case err == nil:
			err = visit(r)
		}
		if err != nil {
			return 0, fmt.Errorf("%s:%d: %w", f.Name(), n, err)
		}
		end += int64(len(line))
	}
}

// Read returns a session's state without becoming its writer. It shows each record to visit.
func (st Store) Read(id string, visit func(Record)) (State, error) {
	path, err := st.path(id)
	if err != nil {
		return State{}, err
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, fmt.Errorf("session %s: %w", id, fs.ErrNotExist)
	} else if err != nil {
		return State{}, err
	}
	defer f.Close()
	s := newSession(id)
	_, err = scan(f, func(r Record) error {
		visit(r)
		return s.apply(r)
	})
	return s.state, err
}

// Fork copies a session, up to and including a checkpoint, and returns the
// copy's ID. Grants are not copied.
func (st Store) Fork(id string, checkpoint int) (string, error) {
	var records []Record
	if _, err := st.Read(id, func(r Record) { records = append(records, r) }); err != nil {
		return "", err
	}
	records = records[:min(checkpoint, len(records))]
	for i := range records {
		records[i].Grants = nil
	}
	fork := NewID()
	if err := os.CopyFS(st.outputDir(fork), os.DirFS(st.outputDir(id))); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return fork, st.write(fork, records)
}

// write makes a session, whole or not at all.
func (st Store) write(id string, records []Record) error {
	path, err := st.path(id)
	if err != nil {
		return err
	}
	var log bytes.Buffer
	for _, r := range records {
		if err := json.NewEncoder(&log).Encode(r); err != nil {
			return err
		}
	}
	return privatefile.Write(path, log.Bytes())
}
