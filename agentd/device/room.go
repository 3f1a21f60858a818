package device

import (
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/axcrew/axcrew/agentd/internal/device/journal"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
)

const (
	reserveFile = "reserve"
	reserveSize = 64 << 20
	// reserveLoan is how long the reserve stays spent, so that whoever needed the room gets it.
	reserveLoan = time.Minute

	// With less than these free, the device takes no more work, stops a task that fills the disk, and spends its reserve.
	minFreeDisk, criticalDisk, exhaustedDisk = 256 << 20, 128 << 20, 8 << 20
	// Caches are dropped to keep a tenth of the disk free, but no more than comfortableDisk,
	// or handOnDisk when work is waiting for room.
	comfortableDisk, handOnDisk = 2 << 30, 8 << 30
)

// room looks after the free space of the device's disk. It is safe for concurrent use.
type room struct {
	dir   string
	cache *repocache.Cache
	log   *slog.Logger
	// full is set while there is too little room for more work, even without the caches.
	full atomic.Bool

	mu sync.Mutex
	// reserved is whether the reserve is known to be whole, and spentAt when it was last given up.
	reserved bool
	spentAt  time.Time
}

// space takes a disk that cannot be measured to be empty.
func (r *room) space() (free, total int64) {
	usage, err := disk.Usage(r.dir)
	if err != nil || usage.Total == 0 {
		return math.MaxInt64, math.MaxInt64
	}
	return int64(usage.Free), int64(usage.Total)
}

// tend frees or reserves space as the disk calls for, and returns how much is free.
func (r *room) tend() (free int64) {
	free, total := r.space()
	if want := max(min(total/10, comfortableDisk), minFreeDisk); free < want {
		r.shed(want)
		free, _ = r.space()
	}
	r.full.Store(free < minFreeDisk)
	if free >= minFreeDisk+reserveSize {
		r.reserve()
	}
	return free
}

// openJournal opens the device's, which takes a write, and makes room for that and for what follows.
func (r *room) openJournal() (*journal.Journal, error) {
	path := filepath.Join(r.dir, journalFile)
	r.spendIfExhausted()
	j, err := journal.Open(path)
	if errors.Is(err, journal.ErrBusy) {
		return nil, err // the caches are another daemon's
	}
	r.tend()
	if err != nil {
		return journal.Open(path)
	}
	return j, nil
}

// makeRoom is [attempt.Device.MakeRoom].
func (r *room) makeRoom() {
	r.spend()
	r.shed(handOnDisk)
}

func (r *room) shed(want int64) {
	err := r.cache.Shed(func() bool {
		free, _ := r.space()
		return free >= want
	})
	if err != nil {
		r.log.Warn("cannot drop the caches", "error", err)
	}
}

// spendIfExhausted gives up the reserve if the journal could not write otherwise.
func (r *room) spendIfExhausted() {
	if free, _ := r.space(); free < exhaustedDisk {
		r.spend()
	}
}

func (r *room) spend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reserved, r.spentAt = false, time.Now()
	_ = os.Remove(filepath.Join(r.dir, reserveFile)) // It may be spent already.
}

func (r *room) reserve() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reserved || time.Since(r.spentAt) < reserveLoan {
		return
	}
	file, err := os.OpenFile(filepath.Join(r.dir, reserveFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		defer file.Close()
		err = allocate(file, reserveSize)
	}
	if r.reserved = err == nil; err != nil {
		r.spentAt = time.Now()
		r.log.Warn("cannot set disk space aside", "error", err)
	}
}

// writeNoise fills a file with what a file system cannot compress away.
func writeNoise(file *os.File, size int64) error {
	_, err := io.CopyN(file, rand.Reader, size)
	return err
}
