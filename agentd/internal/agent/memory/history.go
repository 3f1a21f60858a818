package memory

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const version = 1

// An entry is one line of the history.
type entry struct {
	Version int `json:"version"`
	Fact
	Forget bool `json:"forget,omitempty"`
}

// A Store is all the memory in an AX_HOME. Several processes can use it at once.
type Store struct {
	dir string

	mu sync.Mutex
	db *sql.DB
	// indexed is how many bytes of the history the index is known to have.
	indexed int64
}

// In returns the store in an AX_HOME. Nothing is opened until it is needed.
func In(home string) *Store { return &Store{dir: filepath.Join(home, "memory")} }

func (s *Store) history() string { return filepath.Join(s.dir, "history.jsonl") }

// Close releases the index.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeIndex()
}

// query runs a query on an index that has all of the history, and calls scan for each row.
func (s *Store) query(ctx context.Context, scan func(*sql.Rows) error, query string, arguments ...any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := os.Stat(s.history())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && (s.db == nil || info.Size() != s.indexed) {
		err = s.write(ctx, nil)
	}
	if err != nil {
		return err
	}
	rows, err := s.db.QueryContext(ctx, query, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return cmp.Or(err, rows.Err())
}

func (s *Store) append(ctx context.Context, entries ...entry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.write(ctx, entries)
}

// write adds entries, if any, to the history, and brings the index up to date.
func (s *Store) write(ctx context.Context, entries []entry) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	file, err := os.OpenFile(s.history(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := s.index(ctx, file); err != nil || len(entries) == 0 {
		return err
	}
	// What follows the last whole line was cut off by a crash, and never acknowledged.
	if err := file.Truncate(s.indexed); err != nil {
		return err
	}
	out := bufio.NewWriter(io.NewOffsetWriter(file, s.indexed))
	if last := []byte{'\n'}; s.indexed > 0 {
		if _, err = file.ReadAt(last, s.indexed-1); last[0] != '\n' { // An editor has dropped it.
			err = cmp.Or(err, out.WriteByte('\n'))
		}
	}
	for _, e := range entries {
		e.Version = version
		err = cmp.Or(err, json.NewEncoder(out).Encode(e))
	}
	if err := cmp.Or(err, out.Flush(), file.Sync()); err != nil {
		return err
	}
	// An index that was left behind could not tell, by the history's size, that a line had been deleted.
	return s.index(ctx, file)
}

// replay hands apply each whole entry after an offset, and returns where the last one ends.
// People edit the file, so it takes a byte order mark, blank lines and a last line without its end.
func replay(history *os.File, offset int64, apply func(entry) error) (int64, error) {
	lines := bufio.NewReader(io.NewSectionReader(history, offset, 1<<62))
	for {
		line, err := lines.ReadBytes('\n')
		text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		switch {
		case errors.Is(err, io.EOF) && !json.Valid(text):
			return offset, nil
		case err != nil && !errors.Is(err, io.EOF):
			return 0, err
		case len(text) == 0:
			offset += int64(len(line))
			continue
		}
		var e entry
		if err := json.Unmarshal(text, &e); e.Version > version {
			return 0, fmt.Errorf("%s is from a newer ax. Upgrade this one", history.Name())
		} else if err != nil {
			return 0, fmt.Errorf("%s is damaged at byte %d. Mend or remove that line", history.Name(), offset)
		}
		if err := apply(e); err != nil {
			return 0, err
		}
		offset += int64(len(line))
	}
}
