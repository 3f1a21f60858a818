package attempt

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/host"

	"github.com/axcrew/axcrew/agentd/internal/device/workspace"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
	"github.com/axcrew/axcrew/proto/privatefile"
)

// recordFile is in the folder of an attempt that a later daemon could carry on.
// From the moment that it is there, the folder's other contents are not to be trusted.
const recordFile = "attempt.json"

// phase is how far an attempt has come. Before the first, it is being prepared, and has done nothing.
type phase string

const (
	// working means that its command or agent may have started.
	working phase = "working"
	// suspended means that nothing of it runs, and that it may start again.
	suspended phase = "suspended"
	// delivering means that its command or agent has ended for good, and that its work is being handed on.
	delivering phase = "delivering"
)

// record is what a later daemon needs to know of an attempt.
type record struct {
	Phase phase `json:"phase"`
	workspace.Start
	// Used is how much of the timeout has passed.
	Used time.Duration `json:"used,omitempty"`
	// Spent is how much of an outside agent's budget has gone.
	Spent  acp.Spend `json:"spent,omitzero"`
	Ending ending    `json:"ending,omitzero"`
}

// ending is how a task's command or agent ended.
type ending struct {
	Result proto.Result `json:"result"`
	Answer string       `json:"answer,omitempty"`
	// Boot is when the machine started. It is set while the task's files may not all be on disk.
	Boot uint64 `json:"boot,omitempty"`
	// Uncollected says that the task's files are still on the cluster.
	Uncollected bool `json:"uncollected,omitempty"`
}

var bootTime = sync.OnceValue(func() uint64 {
	at, _ := host.BootTime()
	return max(at, 1)
})

// survived reports whether the task's files are as it left them. A power cut could leave a success with half of them.
func (e ending) survived() bool {
	const jitter = 2 // seconds: the time is worked out from the clock
	return e.Boot == 0 || max(e.Boot, bootTime())-min(e.Boot, bootTime()) <= jitter
}

// recorder keeps an attempt's record. It is safe for concurrent use.
type recorder struct {
	dir      string
	makeRoom func()

	mu      sync.Mutex
	current record
	erased  bool
}

func (r *recorder) get() record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current
}

// set changes the record in memory only.
func (r *recorder) set(change func(*record)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.current)
}

// save changes the record, and flushes it.
func (r *recorder) save(change func(*record)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.erased {
		return nil
	}
	change(&r.current)
	data, _ := json.Marshal(r.current)
	path := filepath.Join(r.dir, recordFile)
	if privatefile.Write(path, data) == nil {
		return nil
	}
	r.makeRoom()
	return privatefile.Write(path, data)
}

// erase removes the record for good.
func (r *recorder) erase() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.erased = true
	if r.current.Phase != "" {
		_ = os.Remove(filepath.Join(r.dir, recordFile))
	}
}

// load reads what an earlier daemon saved, if anything.
func (r *recorder) load() error {
	err := readJSON(filepath.Join(r.dir, recordFile), &r.current)
	if errors.Is(err, fs.ErrNotExist) {
		return r.migrate()
	}
	return err
}

// migrate reads the first format, which had a file for each phase.
func (r *recorder) migrate() error {
	origins, marker, end := filepath.Join(r.dir, "prepared.json"), filepath.Join(r.dir, "suspended"), filepath.Join(r.dir, "ending.json")
	old := record{Phase: working}
	if err := readJSON(origins, &old.Origins); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := os.Stat(marker); err == nil {
		old.Phase = suspended
	}
	if readJSON(end, &old.Ending) == nil {
		old.Phase = delivering
	}
	if err := r.save(func(saved *record) { *saved = old }); err != nil {
		return err
	}
	return os.Remove(origins)
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// HasWork reports whether a folder is that of an attempt which got as far as running.
func HasWork(dir string) bool {
	r := recorder{dir: dir, makeRoom: func() {}}
	return r.load() != nil || r.current.Phase != ""
}
