package dag

import "github.com/axcrew/axcrew/proto"

// Held returns the names of the tasks that a device holds.
func (r *Run) Held() (names []string) {
	for _, t := range r.tasks {
		if t.live != nil {
			names = append(names, t.spec.Name)
		}
	}
	return names
}

// Logged returns how many bytes of output and updates an attempt has sent, or 0 if it has ended.
func (r *Run) Logged(id proto.AttemptID) int {
	if t := r.byName[id.Task]; t.live != nil && t.attempts == id.Number {
		return t.live.logged
	}
	return 0
}

// RestoreLogged stands for an attempt's output, in a run that was restored without it. serial is that of the last piece.
func (r *Run) RestoreLogged(id proto.AttemptID, serial proto.Serial, bytes int) {
	if t := r.byName[id.Task]; t.live != nil && t.attempts == id.Number {
		t.live.serial, t.live.logged = max(t.live.serial, serial), bytes
	}
}
