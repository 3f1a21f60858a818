package attempt

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// endingFile is left by a daemon that stops after a task has ended, but before its work has reached the gateway.
const endingFile = "ending.json"

// errLeft means that the next daemon is to hand on the attempt's work.
var errLeft = errors.New("left for the next daemon")

// ending is how the task itself ended.
type ending struct {
	Result proto.Result `json:"result"`
	Answer string       `json:"answer,omitempty"`
}

func (e ending) err() error {
	if e.Result.Cause == "" {
		return nil
	}
	return failure{e.Result.Cause, e.Result.Reason}
}

// finish hands on the work of a task that has ended with outcome, or leaves that to the next daemon.
func (a *Attempt) finish(result proto.Result, answer string, outcome error) (proto.Result, error) {
	lost := a.handOn(a.saving, &result, answer, outcome == nil)
	f, failed := errors.AsType[failure](outcome)
	if lost != nil && a.serving.Err() != nil && (outcome == nil || failed) {
		result.Cause, result.Reason = f.cause, f.reason
		if a.saveEnding(ending{result, answer}) == nil {
			return result, errLeft
		}
	}
	if outcome == nil && lost != nil {
		outcome = failf(proto.CauseOutput, "%v", lost)
	}
	return result, outcome
}

func (a *Attempt) saveEnding(e ending) error {
	flushDisks() // or a power cut could leave a success with half its files
	data, _ := json.Marshal(e)
	if err := a.savePrepared(); err != nil {
		return err
	}
	return pairing.WritePrivate(filepath.Join(a.dir, endingFile), data)
}

// savedEnding returns nil if there is none.
func (a *Attempt) savedEnding() (e *ending) {
	data, err := os.ReadFile(filepath.Join(a.dir, endingFile))
	if err != nil || json.Unmarshal(data, &e) != nil {
		return nil
	}
	return e
}
