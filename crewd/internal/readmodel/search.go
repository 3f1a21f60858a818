package readmodel

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/lazy"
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

// Runs lists runs, newest first. A rare match is sought among all runs, so each test is made only if the cheaper ones pass.
func (s *Store) Runs(f RunFilter, paging Paging) (proto.Page[proto.RunSummary], error) {
	sought := bytes.Fields([]byte(strings.ToLower(f.Words)))
	var bits []uint32
	for _, word := range sought {
		bits = appendSieveBits(bits, word)
	}
	candidates := bucketSieves // the smallest that has every run
	if f.Status == proto.RunRunning || f.Waiting {
		candidates = bucketUnfinished
	}
	fields := [][]byte{fieldText("status", string(f.Status)), fieldText("workflow", f.Workflow), fieldText("name", f.Person)}
	sieves, summaries, words := follower{bucket: bucketSieves}, follower{bucket: bucketRuns}, follower{bucket: bucketWords}
	return newestFirst(s, candidates, paging, func(tx *bbolt.Tx, key, _ []byte) (run proto.RunSummary, wanted bool, err error) {
		if !hasBits(sieves.at(tx, key), bits) {
			return run, false, nil
		}
		summary := summaries.at(tx, key)
		if f.Waiting && !bytes.Contains(summary, []byte(`"`+proto.TaskWaiting+`":`)) {
			return run, false, nil
		}
		if !hasAll(withoutParams(summary), fields) || len(sought) > 0 && !hasAll(words.at(tx, key), sought) {
			return run, false, nil
		}
		err = json.Unmarshal(summary, &run)
		return run, f.selects(run), err
	})
}

// withoutParams returns the start of a summary, which has all that a filter looks at. A prompt can be far longer.
func withoutParams(summary []byte) []byte {
	start, _, _ := bytes.Cut(summary, []byte(`},"params":`))
	return start
}

func hasAll(text []byte, parts [][]byte) bool {
	return !slices.ContainsFunc(parts, func(part []byte) bool { return !bytes.Contains(text, part) })
}

// follower reads a bucket that has a value for every run, newest first, within one transaction.
type follower struct {
	bucket []byte
	cursor *bbolt.Cursor
}

func (f *follower) at(tx *bbolt.Tx, run []byte) []byte {
	if f.cursor == nil {
		f.cursor = tx.Bucket(f.bucket).Cursor()
	} else if key, value := f.cursor.Prev(); bytes.Equal(key, run) { // a step costs far less than a seek
		return value
	}
	_, value := f.cursor.Seek(run)
	return value
}

// sieveBytes is the size of a run's sieve: a Bloom filter of the three-byte pieces of its words.
const sieveBytes = 256

func appendSieveBits(bits []uint32, text []byte) []uint32 {
	for i := range max(len(text)-2, 0) {
		piece := uint32(text[i]) | uint32(text[i+1])<<8 | uint32(text[i+2])<<16
		bits = append(bits, (piece*0x9e3779b1>>16)%(8*sieveBytes))
	}
	return bits
}

func hasBits(sieve []byte, bits []uint32) bool {
	return !slices.ContainsFunc(bits, func(bit uint32) bool { return sieve[bit/8]&(1<<(bit%8)) == 0 })
}

// maxWords bounds the text that a run is found by, in bytes. Each word counts once.
const maxWords = 128 << 10

var expressions = lazy.Regexp(`\$\{\{.*?\}\}`)

func putWords(tx *bbolt.Tx, key []byte, run Run) error {
	texts := slices.AppendSeq([]string{string(run.ID), run.Workflow, run.Title}, maps.Values(run.Params))
	for _, prompt := range run.Prompts {
		texts = append(texts, expressions().ReplaceAllLiteralString(prompt, " "))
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
	sieve := make([]byte, sieveBytes)
	for _, bit := range appendSieveBits(nil, words) {
		sieve[bit/8] |= 1 << (bit % 8)
	}
	return errors.Join(tx.Bucket(bucketSieves).Put(key, sieve), tx.Bucket(bucketWords).Put(key, words), tx.Bucket(bucketWorkflows).Put(workflowKey(run.RunSummary), nil))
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
