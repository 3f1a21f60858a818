package memory

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // The driver.

	"github.com/axcrew/axcrew/agentd/internal/agent/lexical"
)

// indexFile has the version of the schema and of the terms in its name, so that no release reads another's.
const indexFile = "index-v1.db"

// A term is its owner's tag and a word, so that a search never sees another owner's facts.
const schema = `
CREATE TABLE IF NOT EXISTS facts (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, tag TEXT, text TEXT, pinned INTEGER, time INTEGER);
CREATE TABLE IF NOT EXISTS terms (term TEXT, seq INTEGER, PRIMARY KEY (term, seq)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS progress AS SELECT 0 AS bytes`

// pinned is a term of every pinned fact, and of every search.
const pinned = "*"

func (f Fact) terms() []string {
	if f.Pinned {
		return append(lexical.Terms(f.Text), pinned)
	}
	return lexical.Terms(f.Text)
}

// list is a value for json_each.
func list[T string | int64](values []T) string {
	data, _ := json.Marshal(values)
	return string(data)
}

// index catches up with the history. If it cannot, the index is made anew.
func (s *Store) index(ctx context.Context, history *os.File) error {
	if err := s.catchUp(ctx, history); err == nil || ctx.Err() != nil {
		return err
	}
	s.closeIndex()
	_ = os.Remove(filepath.Join(s.dir, indexFile))
	return s.catchUp(ctx, history)
}

func (s *Store) closeIndex() {
	if s.db != nil {
		_ = s.db.Close()
		s.db = nil
	}
}

func (s *Store) catchUp(ctx context.Context, history *os.File) (err error) {
	// The file is opened anew, since another process may have replaced it.
	s.closeIndex()
	name := url.URL{Path: filepath.ToSlash(filepath.Join(s.dir, indexFile))}
	if s.db, err = sql.Open("sqlite", "file:"+name.EscapedPath()+"?_pragma=busy_timeout(30000)"); err != nil {
		return err
	}
	s.indexed = -1
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	var from int64
	if _, err := tx.Exec(schema); err != nil {
		return err
	} else if err := tx.QueryRow("SELECT bytes FROM progress").Scan(&from); err != nil {
		return err
	} else if info, err := history.Stat(); err != nil || info.Size() < from {
		return errors.Join(err, errors.New("the history has shrunk"))
	}
	to, err := replay(history, from, func(e entry) error { return apply(tx, e) })
	if err == nil && to != from {
		_, err = tx.Exec("UPDATE progress SET bytes = ?", to)
	}
	if err == nil {
		err = tx.Commit()
	}
	if err == nil {
		s.indexed = to
	}
	return err
}

func apply(tx *sql.Tx, e entry) error {
	var old Fact
	var seq int64
	tag := e.tag()
	err := tx.QueryRow("DELETE FROM facts WHERE id = ? RETURNING seq, text, pinned", e.ID).Scan(&seq, &old.Text, &old.Pinned)
	if err == nil {
		_, err = tx.Exec("DELETE FROM terms WHERE seq = ? AND term IN (SELECT ? || value FROM json_each(?))", seq, tag, list(old.terms()))
	} else if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	if err != nil || e.Forget {
		return err
	}
	_, err = tx.Exec(`INSERT INTO facts VALUES (NULL, ?1, ?2, ?3, ?4, ?5);
		INSERT INTO terms SELECT ?2 || value, last_insert_rowid() FROM json_each(?6) WHERE value IS NOT NULL`,
		e.ID, tag, e.Text, e.Pinned, e.Time.UnixMilli(), list(e.terms()))
	return err
}

// facts returns those of the view's owners that meet a condition, which has one parameter.
func (v View) facts(ctx context.Context, condition string, argument any) (facts []Fact, err error) {
	owners := map[string]Owner{}
	var tags []string
	for _, o := range v.Owners {
		owners[o.tag()], tags = o, append(tags, o.tag())
	}
	err = v.query(ctx, func(rows *sql.Rows) error {
		var f Fact
		var tag string
		var at int64
		err := rows.Scan(&f.ID, &tag, &f.Text, &f.Pinned, &at)
		f.Owner, f.Time = owners[tag], time.UnixMilli(at).UTC()
		facts = append(facts, f)
		return err
	}, "SELECT id, tag, text, pinned, time FROM facts WHERE tag IN (SELECT value FROM json_each(?)) AND "+condition, list(tags), argument)
	return facts, err
}
