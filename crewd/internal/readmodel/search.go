package readmodel

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/proto"
)

// RunFilter selects the runs that match all of its fields. An empty field matches all.
type RunFilter struct {
	Status   proto.RunStatus
	Workflow string
	// Person is the name of the submitter.
	Person string
	// Waiting selects those with a task that waits for a person.
	Waiting bool
	// Words must each occur, in either case, in a run's ID, workflow, title, parameters or prompts.
	Words string
}

func (f RunFilter) selects(run proto.RunSummary) bool {
	return (f.Status == "" || run.Status == f.Status) && (f.Workflow == "" || run.Workflow == f.Workflow) &&
		(f.Person == "" || run.Submitter.Name == f.Person) && (!f.Waiting || run.Counts[proto.TaskWaiting] > 0)
}

// Runs lists runs, newest first.
func (s *Store) Runs(f RunFilter, paging Paging) (proto.Page[proto.RunSummary], error) {
	bucket := bucketRuns
	if f.Status == proto.RunRunning || f.Waiting {
		bucket = bucketUnfinished
	}
	// A rare match is sought among all runs, which must not all be decoded.
	fields := [][]byte{fieldText("status", string(f.Status)), fieldText("workflow", f.Workflow), fieldText("name", f.Person)}
	search := wordSearch{sought: bytes.Fields([]byte(strings.ToLower(f.Words)))}
	return newestFirst(s, bucket, paging, func(tx *bbolt.Tx, key, data []byte) (run proto.RunSummary, wanted bool, err error) {
		if !search.finds(tx, key) || !hasAll(data, fields) {
			return run, false, nil
		}
		err = json.Unmarshal(data, &run)
		return run, f.selects(run), err
	})
}

func hasAll(text []byte, parts [][]byte) bool {
	return !slices.ContainsFunc(parts, func(part []byte) bool { return !bytes.Contains(text, part) })
}

// wordSearch looks at the words of runs, newest first, within one transaction.
type wordSearch struct {
	sought [][]byte
	cursor *bbolt.Cursor
}

func (w *wordSearch) finds(tx *bbolt.Tx, run []byte) bool {
	if len(w.sought) == 0 {
		return true
	}
	var key, words []byte
	if w.cursor == nil {
		w.cursor = tx.Bucket(bucketWords).Cursor()
	} else {
		key, words = w.cursor.Prev() // a step costs far less than a seek
	}
	if !bytes.Equal(key, run) {
		_, words = w.cursor.Seek(run)
	}
	return hasAll(words, w.sought)
}

// maxWords bounds the text that a run is found by, in bytes. Each word counts once.
const maxWords = 128 << 10

var expressions = regexp.MustCompile(`\$\{\{.*?\}\}`)

func putWords(tx *bbolt.Tx, key []byte, run Run) error {
	texts := slices.AppendSeq([]string{string(run.ID), run.Workflow, run.Title}, maps.Values(run.Params))
	for _, prompt := range run.Prompts {
		texts = append(texts, expressions.ReplaceAllLiteralString(prompt, " "))
	}
	var words []byte
	seen := map[string]bool{}
	for _, text := range texts {
		for word := range strings.FieldsSeq(strings.ToLower(text)) {
			if !seen[word] && len(words)+len(word) < maxWords {
				seen[word], words = true, append(append(words, word...), ' ')
			}
		}
	}
	return errors.Join(tx.Bucket(bucketWords).Put(key, words), tx.Bucket(bucketWorkflows).Put(workflowKey(run.RunSummary), nil))
}

func workflowKey(run proto.RunSummary) []byte { return []byte(run.Workflow + "\x00" + string(run.ID)) }

// Workflows returns the names of those that have runs, in order.
func (s *Store) Workflows() (names []string, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		c := tx.Bucket(bucketWorkflows).Cursor()
		for key, _ := c.First(); key != nil; key, _ = c.Seek([]byte(names[len(names)-1] + "\x01")) {
			name, _, _ := bytes.Cut(key, []byte{0})
			names = append(names, string(name))
		}
		return nil
	})
	return names, err
}
