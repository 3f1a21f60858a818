package eventlog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"iter"
	"slices"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// A task's output and its agent's updates have a subject of their own, so that the run's state can be read without them.
//
// Each further message costs a flush, though. So the run's own subject carries the first carriedBytes that an attempt sends,
// and up to as much again with each of its other events. In a log of format 1, it carries all output.
const carriedBytes = 4 << 10

// OutputKinds are the kinds of event that count as output.
var OutputKinds = []events.Kind{events.TaskOutput{}.Kind(), events.AgentUpdate{}.Kind()}

// OutputOf returns the subject of a task's output or, for no task, of all the run's.
func OutputOf(run proto.RunID, task string) Subject {
	if task == "" {
		return Subject(outputPrefix + run + ".*")
	}
	sum := sha256.Sum256([]byte(task)) // a name can have what a subject cannot
	return Subject(outputPrefix + string(run) + "." + hex.EncodeToString(sum[:16]))
}

// Counter returns how many bytes of output an attempt has sent, with those about to be written, or 0 if it does not know.
type Counter func(proto.AttemptID) int

func unknown(proto.AttemptID) int { return 0 }

func attemptOf(e events.Event) proto.AttemptID {
	return proto.AttemptID{Run: e.Run, Task: e.Task, Number: e.Attempt}
}

// outputSize returns how many bytes an event adds to its task's output, and whether it is output at all.
func outputSize(e events.Event) (int, bool) {
	switch p := e.Payload.(type) {
	case events.TaskOutput:
		return len(p.Text) + len(p.Data), true
	case events.AgentUpdate:
		return len(p.RawMessage), true
	}
	return 0, false
}

// setOutputApart divides the events of one run among commits. Output may move ahead of
// the events of other tasks, but a task's own keep their order. So wherever a crash cuts
// the commits short, the log has no report of an attempt without all that came before it.
func setOutputApart(whole draft, sent Counter) []draft {
	apart := tasksWithMuchOutput(whole.events, sent)
	if len(apart) == 0 {
		return []draft{whole}
	}
	var (
		drafts []draft
		// rest will follow all of drafts. inRest has the tasks that it is about, and "" for the run itself.
		rest   = draft{subject: whole.subject}
		inRest = map[string]bool{}
		// filling has the index in drafts of each task's commit that can take more output.
		filling = map[string]int{}
	)
	for _, e := range whole.events {
		_, isOutput := outputSize(e)
		if !isOutput || !apart[e.Task] {
			rest.events, inRest[e.Task] = append(rest.events, e), true
			continue
		}
		if inRest[e.Task] || inRest[""] {
			drafts, rest.events = append(drafts, rest), nil
			clear(inRest)
			clear(filling)
		}
		i, open := filling[e.Task]
		if !open {
			i, drafts = len(drafts), append(drafts, draft{subject: OutputOf(e.Run, e.Task)})
			filling[e.Task] = i
		}
		drafts[i].events = append(drafts[i].events, e)
	}
	if len(rest.events) > 0 {
		drafts = append(drafts, rest)
	}
	return drafts
}

// tasksWithMuchOutput returns those whose output the run's own subject cannot carry.
func tasksWithMuchOutput(batch []events.Event, sent Counter) map[string]bool {
	sizes, room := map[string]int{}, 0
	for _, e := range batch {
		if size, isOutput := outputSize(e); isOutput {
			sizes[e.Task] += size + usualRecord
		} else {
			room += carriedBytes
		}
	}
	much := map[string]bool{}
	for _, e := range batch {
		size, undecided := sizes[e.Task]
		if _, isOutput := outputSize(e); !isOutput || !undecided {
			continue
		}
		delete(sizes, e.Task)
		switch total := sent(attemptOf(e)); {
		case total > 0 && total <= carriedBytes:
		case size <= room:
			room -= size
		default:
			much[e.Task] = true
		}
	}
	return much
}

// Progress is how far the log has a task's output.
type Progress struct {
	// Seq, Attempt and Serial are those of its last event.
	Seq     uint64
	Attempt int
	Serial  proto.Serial
	// Bytes is how much that attempt had sent by its last commit in its own subject. A backup does not keep it.
	Bytes int
}

// envelope returns an event's JSON without its payload, which comes last. It is a copy.
func envelope(r Record) []byte {
	line, _ := r.Frame.Split()
	start, _, _ := bytes.Cut(line, []byte(`,"payload":`))
	return slices.Concat(start, []byte("}"))
}

func progressOf(envelope []byte) (Progress, error) {
	var w events.Wire[struct{}]
	err := json.Unmarshal(envelope, &w)
	return Progress{Seq: w.Seq, Attempt: w.Attempt, Serial: w.Serial}, err
}

// RunReader reads a run's state, and decodes none of its output.
type RunReader struct {
	log  *Log
	run  proto.RunID
	upTo Position
	// carried has the envelope of each task's last output in the run's own subject.
	carried map[string][]byte
	// Seq is that of the last event read.
	Seq uint64
}

// ReadRun returns a reader of a run up to a position.
func (l *Log) ReadRun(run proto.RunID, upTo Position) *RunReader {
	return &RunReader{log: l, run: run, upTo: upTo, carried: map[string][]byte{}}
}

// Events yields the events, apart from output, in the commits of the run's own subject.
func (r *RunReader) Events(commits iter.Seq2[Commit, error]) iter.Seq2[events.Event, error] {
	return decode(split(commits), func(record Record) bool {
		r.Seq = max(r.Seq, record.Seq)
		isOutput := slices.Contains(OutputKinds, record.Kind)
		if isOutput {
			r.carried[record.Task] = envelope(record)
		}
		return !isOutput
	})
}

// Progress returns that of each of some tasks. [RunReader.Events] must have been read first.
func (r *RunReader) Progress(ctx context.Context, tasks []string) (map[string]Progress, error) {
	anyApart, err := r.log.Has(ctx, OutputOf(r.run, ""))
	if err != nil {
		return nil, err
	}
	all := map[string]Progress{}
	for _, task := range tasks {
		var carried, apart Progress
		if last := r.carried[task]; last != nil {
			carried, err = progressOf(last)
		}
		if anyApart && err == nil {
			apart, err = r.lastApart(ctx, task)
		}
		if err != nil {
			return nil, err
		}
		if carried.Attempt == apart.Attempt {
			carried.Bytes = apart.Bytes
		}
		all[task] = apart
		if carried.Seq > apart.Seq {
			all[task] = carried
		}
	}
	return all, nil
}

// lastApart reads the last whole commit in a task's own subject.
func (r *RunReader) lastApart(ctx context.Context, task string) (Progress, error) {
	subject := OutputOf(r.run, task)
	msg, err := r.log.last(ctx, subject)
	if err != nil || msg.Sequence == 0 {
		return Progress{}, err
	}
	from := Position(msg.Sequence - number(msg.Header, headerPart) - 1)
	// The last commit may be unfinished, or too new. There is no reading backwards, so each try starts further back.
	for step := Position(16); ; from, step = from-min(from, step), 2*step {
		var last Commit
		for last, err = range r.log.Commits(ctx, subject, from, r.upTo) {
			if err != nil {
				return Progress{}, err
			}
		}
		records, err := last.Records()
		if err != nil || len(records) == 0 && from == 0 {
			return Progress{}, err
		}
		if len(records) > 0 {
			progress, err := progressOf(envelope(records[len(records)-1]))
			progress.Bytes = last.OutputBytes
			return progress, err
		}
	}
}
