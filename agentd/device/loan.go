package device

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// borrowerFile names the home of the gateway that the folder is paired with.
const borrowerFile = "borrower"

// LocalDir returns the device's folder that throwaway gateways borrow in turn, so that its cache outlives them.
// It is a whole device's folder because layers move between workspaces and the cache by renaming, which takes one disk.
func LocalDir(home string) string { return filepath.Join(home, "local") }

// A Loan is the sole use of the [LocalDir] of AX_HOME. It ends with its process, if not before.
type Loan struct {
	Dir  string
	lock *flock.Flock
}

// Borrow takes the folder for the gateway in gatewayHome, which must then pair it.
// The daemon deals with the workspaces that a killed one has left, as after any restart.
func Borrow(gatewayHome string) (*Loan, error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(LocalDir(home), 0o700); err != nil {
		return nil, err
	}
	l, err := lend(LocalDir(home))
	if err != nil {
		return nil, err
	}
	if err = l.Forget(); err == nil {
		err = os.WriteFile(filepath.Join(l.Dir, borrowerFile), []byte(gatewayHome), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Reclaim takes the folder as the gateway in gatewayHome has left it. It returns nil if that has not, or another has had it since.
func Reclaim(gatewayHome string) *Loan {
	home, err := config.Home()
	if err != nil || !isBorrower(LocalDir(home), gatewayHome) {
		return nil
	}
	l, err := lend(LocalDir(home))
	if err == nil && !isBorrower(l.Dir, gatewayHome) { // another came and went before the lock was taken
		_ = l.Close()
		return nil
	}
	return l
}

func isBorrower(dir, gatewayHome string) bool {
	borrower, err := os.ReadFile(filepath.Join(dir, borrowerFile))
	return err == nil && string(borrower) == gatewayHome
}

func lend(dir string) (*Loan, error) {
	lock := flock.New(dir + ".lock")
	switch taken, err := lock.TryLock(); {
	case err != nil:
		return nil, err
	case !taken:
		return nil, errors.New("another run is using it")
	}
	return &Loan{dir, lock}, nil
}

// Forget deletes what ties the folder to a gateway. The device must not be running.
func (l *Loan) Forget() error {
	entries, err := os.ReadDir(l.Dir)
	for _, entry := range entries {
		if !slices.Contains([]string{cacheDir, workDir, sandboxDir}, entry.Name()) {
			err = errors.Join(err, hostfs.RemoveAll(filepath.Join(l.Dir, entry.Name())))
		}
	}
	return err
}

// Close lets another borrow the folder.
func (l *Loan) Close() error { return l.lock.Close() }
