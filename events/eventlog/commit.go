package eventlog

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Position is a place in the log. It is JetStream's sequence, not an event's.
type Position uint64

// Head is the end of the log.
type Head struct {
	Position Position
	// Seq is the last event's.
	Seq uint64
}

// Commit is events of one subject that were written together: all of them or none.
type Commit struct {
	// Head is where the log ended after the commit.
	Head
	Subject Subject
	// Data has each event's seq, kind, task and [events.Frame], with tabs
	// between. A subscriber's filter therefore never parses JSON.
	Data []byte
	// OutputBytes is, in the subject of a task's output, about how much its attempt had sent in all. It is 0 if that is not known.
	OutputBytes int
	// Stored is how many bytes Data takes in the log.
	Stored int
}

// Record is an event as it is stored and sent.
type Record struct {
	Seq   uint64
	Kind  events.Kind
	Task  string
	Frame events.Frame
	// quoted is set if the frame's output has to be quoted, which is done once for all who want it.
	quoted func() []byte
}

// JSON returns the event as JSON, which must not be changed.
func (r Record) JSON() []byte {
	if r.quoted != nil {
		return r.quoted()
	}
	return r.Frame.JSON()
}

func appendRecord(data []byte, e events.Event) ([]byte, error) {
	data = append(strconv.AppendUint(data, e.Seq, 10), '\t')
	data = append(append(data, e.Kind()...), '\t')
	data = append(append(data, e.Task...), '\t')
	return events.AppendFrame(data, e)
}

// Records splits the commit into its events, which share its memory.
func (c Commit) Records() (records []Record, _ error) {
	tab, lastKind := []byte{'\t'}, ""
	if !strings.HasPrefix(string(c.Subject), outputPrefix) { // so each line is a record
		records = make([]Record, 0, bytes.Count(c.Data, []byte{'\n'}))
	}
	for data := c.Data; len(data) > 0; {
		digits, rest, _ := bytes.Cut(data, tab)
		kind, rest, _ := bytes.Cut(rest, tab)
		task, rest, _ := bytes.Cut(rest, tab)
		seq, seqErr := strconv.ParseUint(string(digits), 10, 64)
		frame, rest, err := events.CutFrame(rest)
		if seqErr != nil || err != nil {
			return nil, errors.New("the log is damaged at position " + strconv.FormatUint(uint64(c.Position), 10))
		}
		if string(kind) != lastKind {
			lastKind = string(kind)
		}
		record := Record{Seq: seq, Kind: events.Kind(lastKind), Task: string(task), Frame: frame}
		if frame.HasOutput() {
			record.quoted = sync.OnceValue(frame.JSON)
		}
		records, data = append(records, record), rest
	}
	return records, nil
}

// Events decodes the commit.
func (c Commit) Events() ([]events.Event, error) {
	records, err := c.Records()
	all := make([]events.Event, len(records))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = records[i].Frame.Event()
	}
	return all, err
}

// Subject is a part of the log that can be read by itself.
type Subject string

// The subjects besides those of runs.
const (
	// All stands for every subject.
	All Subject = "log.>"
	// Gateway stands for [Crew], [Snapshot], [Presence] and [Horizon].
	Gateway Subject = "log.*"
	// Crew has devices, tokens, invitations and saved resources. Its events are deleted only once a snapshot stands for them.
	Crew Subject = "log.crew"
	// Snapshot has what is still needed of all that [Crew] had before it.
	Snapshot Subject = "log.snapshot"
	// Presence has devices and leaders coming and going, and schedules and triggers firing, on which no state depends.
	Presence Subject = "log.presence"
	// Horizon has the latest deletion by retention.
	Horizon Subject = "log.horizon"
	// Marks stands for a subject for each key of an [events.Mark], of which only the last message counts.
	Marks Subject = markPrefix + "*"

	markPrefix    = "log.mark."
	outputPrefix  = "log.output."
	runPrefix     = "log.run."
	archivePrefix = "log.archive."
)

// OfRun returns the subject that has a run's events, apart from most of its output.
func OfRun(id proto.RunID) Subject { return Subject(runPrefix + id) }

// OfArchive returns the subject that has what is left of a run whose events were deleted.
func OfArchive(id proto.RunID) Subject { return Subject(archivePrefix + id) }

// Includes reports whether s is other, or ends in a wildcard that stands for it.
func (s Subject) Includes(other Subject) bool {
	if prefix, wild := strings.CutSuffix(string(s), "*"); wild {
		last, ok := strings.CutPrefix(string(other), prefix)
		return ok && !strings.Contains(last, ".")
	}
	return s == All || s == other
}

// WholeRun returns the subjects that together have all of a run's events.
func WholeRun(id proto.RunID) []Subject { return []Subject{OfRun(id), OutputOf(id, "")} }

// Run returns the run whose events or archive s has, if any.
func (s Subject) Run() (proto.RunID, bool) {
	id, ok := strings.CutPrefix(string(s), runPrefix)
	if !ok {
		id, ok = strings.CutPrefix(string(s), archivePrefix)
	}
	return proto.RunID(id), ok
}

// PartOf returns the subject of the run whose output s has, and otherwise s.
func (s Subject) PartOf() Subject {
	rest, isOutput := strings.CutPrefix(string(s), outputPrefix)
	if !isOutput {
		return s
	}
	id, _, _ := strings.Cut(rest, ".")
	return OfRun(proto.RunID(id))
}

// turn orders the subjects of a batch. See [group].
func (s Subject) turn() int {
	switch {
	case s == Horizon:
		return 3
	case s == Crew:
		return 2
	case strings.HasPrefix(string(s), markPrefix):
		return 1
	}
	return 0
}

func subjectOf(e events.Event) Subject {
	switch p := e.Payload.(type) {
	case events.Mark:
		return Subject(markPrefix + hex.EncodeToString([]byte(p.Key())))
	case events.DeviceOnline, events.DeviceUnreachable, events.DeviceOutdated, events.StillLeading, events.ScheduleFired, events.TriggerDelivered:
		return Presence
	case events.CrewCompacted:
		return Snapshot
	case events.HorizonMoved:
		return Horizon
	case events.RunArchived:
		return OfArchive(e.Run)
	}
	if e.Run == "" {
		return Crew
	}
	return OfRun(e.Run)
}
