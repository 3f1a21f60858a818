// Package index lists sessions without reading every log. Its SQLite file is
// only a cache: it catches up when it is read, so writers never wait for it.
package index

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

// file has the schema's version in its name, so that no release reads another's.
const file = "index-v1.db"

const schema = `CREATE TABLE IF NOT EXISTS sessions (
	id TEXT PRIMARY KEY, size INTEGER, modified INTEGER,
	dir TEXT, parent TEXT, status TEXT, goal TEXT, checkpoints INTEGER, tokens INTEGER)`

// Damaged is the status of a session whose log cannot be read.
const Damaged session.Status = "damaged"

// An Entry sums up a session.
type Entry struct {
	ID      string    `json:"id"`
	Updated time.Time `json:"updated"`
	Dir     string    `json:"dir,omitempty"`
	Parent  string    `json:"parent,omitempty"`
	// Status and Goal are the newest goal's.
	Status      session.Status `json:"status"`
	Goal        string         `json:"goal"`
	Checkpoints int            `json:"checkpoints"`
	Tokens      int            `json:"tokens"`

	size, modified int64
}

// List returns the store's sessions, the latest first.
func List(ctx context.Context, store session.Store) ([]Entry, error) {
	files, err := os.ReadDir(store.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	path := filepath.Join(store.Dir, file)
	entries, err := refresh(ctx, path, store, files)
	if e, ok := errors.AsType[*sqlite.Error](err); ok && (e.Code() == codes.SQLITE_NOTADB || e.Code() == codes.SQLITE_CORRUPT) {
		if err = os.Remove(path); err == nil {
			entries, err = refresh(ctx, path, store, files)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return b.Updated.Compare(a.Updated) })
	return entries, err
}

func refresh(ctx context.Context, path string, store session.Store, files []fs.DirEntry) (entries []Entry, err error) {
	name := url.URL{Path: filepath.ToSlash(path)}
	db, err := sql.Open("sqlite", "file:"+name.EscapedPath()+"?_txlock=immediate&_pragma=busy_timeout(30000)")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	cached, err := load(ctx, tx)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		id, isLog := strings.CutSuffix(f.Name(), session.Ext)
		if !isLog {
			continue
		}
		info, err := f.Info()
		if err != nil {
			continue // It has just been deleted.
		}
		e := cached[id]
		delete(cached, id)
		if e.size != info.Size() || e.modified != info.ModTime().UnixNano() {
			e = summarise(store, id, info)
			if _, err := tx.ExecContext(ctx, `REPLACE INTO sessions VALUES (?,?,?,?,?,?,?,?,?)`, e.columns()...); err != nil {
				return nil, err
			}
		}
		e.Updated = info.ModTime()
		entries = append(entries, e)
	}
	for id := range cached {
		if _, err := tx.ExecContext(ctx, `DELETE FROM sessions WHERE id = ?`, id); err != nil {
			return nil, err
		}
	}
	return entries, tx.Commit()
}

func (e *Entry) columns() []any {
	return []any{&e.ID, &e.size, &e.modified, &e.Dir, &e.Parent, &e.Status, &e.Goal, &e.Checkpoints, &e.Tokens}
}

func load(ctx context.Context, tx *sql.Tx) (map[string]Entry, error) {
	if _, err := tx.ExecContext(ctx, schema); err != nil {
		return nil, err
	}
	rows, err := tx.QueryContext(ctx, `SELECT * FROM sessions`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	cached := map[string]Entry{}
	for rows.Next() {
		var e Entry
		if err := rows.Scan(e.columns()...); err != nil {
			return nil, err
		}
		cached[e.ID] = e
	}
	return cached, rows.Err()
}

func summarise(store session.Store, id string, info fs.FileInfo) Entry {
	state, err := store.Read(id, func(session.Record) {})
	if err != nil {
		state.Goal.Status = Damaged
	}
	return Entry{
		ID: id, Dir: state.Dir, Parent: state.Parent, Status: state.Goal.Status, Goal: tool.Line(state.Goal.Text),
		Checkpoints: state.Checkpoints, Tokens: state.Spent.Tokens(), size: info.Size(), modified: info.ModTime().UnixNano(),
	}
}
