package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/device/attempt"
	"github.com/axcrew/axcrew/agentd/internal/device/gatewaylink"
	"github.com/axcrew/axcrew/agentd/internal/device/journal"
	"github.com/axcrew/axcrew/agentd/internal/device/kept"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/privatefile"
)

// The files in a device's folder.
const (
	identityFile = "device.json"
	keyFile      = "device.key"
	journalFile  = "journal.db"
	cacheDir     = "cache"
	workDir      = "work"
	blankDir     = "blank"
	sandboxDir   = "sandbox"

	identityFormat = 1
)

// ErrNotPaired means that a device's folder has no identity.
var ErrNotPaired = errors.New("this device is not paired\nGet a code with `axcrew invite`, then run: ax crew pair CODE")

// ErrRevoked means that the gateway no longer accepts the device.
var ErrRevoked = gatewaylink.ErrRefused

// Identity is who a device is, and to which gateway.
type Identity struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	gatewaylink.Gateway
}

func identityIn(dir string) privatefile.JSON[Identity] {
	return privatefile.JSON[Identity]{Path: filepath.Join(dir, identityFile), Format: identityFormat, Remedy: "Restore it, or delete it and pair again"}
}

// LoadIdentity reads the identity in a device's folder.
func LoadIdentity(dir string) (Identity, error) {
	id, err := identityIn(dir).Read()
	if err == nil && id.Device == "" {
		err = ErrNotPaired
	}
	return id, err
}

// Save writes the identity to a device's folder.
func (id Identity) Save(dir string) error { return identityIn(dir).Write(id) }

// Pair makes a key in dir and has the gateway accept it. Only the public half is
// sent. Without a name, the device gets its host's, with a number if that is taken.
func Pair(ctx context.Context, dir string, code pairing.Code, name string, labels proto.Labels) (Identity, error) {
	switch existing, err := LoadIdentity(dir); {
	case err == nil:
		return Identity{}, fmt.Errorf("this device is already paired with %s, as %s\nTo pair it again, first run: ax crew unpair", existing.URL, existing.Name)
	case !errors.Is(err, ErrNotPaired):
		return Identity{}, err
	}
	// The key is saved first, so that a folder that cannot be written does not use up the code.
	key, err := pairing.NewKey()
	if err == nil {
		err = key.Save(filepath.Join(dir, keyFile))
	}
	if err != nil {
		return Identity{}, err
	}
	all := proto.Labels{proto.LabelOS: runtime.GOOS, proto.LabelArch: runtime.GOARCH}
	maps.Copy(all, labels)
	redemption := proto.Redemption{Name: name, PublicKey: key.Public(), Labels: all}
	if name == "" {
		host, _ := os.Hostname()
		host, _, _ = strings.Cut(host, ".")
		redemption.Name, redemption.AnyName = cmp.Or(host, "device"), true
	}
	admission, err := pairing.Redeem(ctx, code, redemption)
	if err == nil && admission.Device == nil {
		err = errors.New("the gateway did not pair a device")
	}
	if err != nil {
		return Identity{}, errors.Join(err, os.Remove(filepath.Join(dir, keyFile)))
	}
	id := Identity{identityFormat, admission.Device.Name, gatewaylink.Gateway{URL: code.URL, Pin: code.Pin, Nodes: admission.Nodes, Device: admission.Device.ID}}
	return id, id.Save(dir)
}

// Unpair deletes a device's key, journal, caches and workspaces. The device must not be running.
// It spares the folders of work that was never handed on, and returns them.
func Unpair(dir string) (spared []string, err error) {
	if Running(dir) {
		return nil, errors.New("this device is connected\nStop `ax crew connect` first")
	}
	work := filepath.Join(dir, workDir)
	for _, parent := range []string{work, dir} {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			switch path := filepath.Join(parent, entry.Name()); {
			case parent == work && (kept.Is(path) || attempt.HasWork(path)):
				spared = append(spared, path)
			case path != work:
				err = errors.Join(err, hostfs.RemoveAll(path))
			}
		}
	}
	if len(spared) == 0 {
		err = hostfs.RemoveAll(dir)
	}
	return spared, err
}

// Running reports whether a daemon is using a device's folder.
func Running(dir string) bool { return journal.InUse(filepath.Join(dir, journalFile)) }
