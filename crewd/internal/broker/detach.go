package broker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/proto"
)

// Detach copies the streams of a cluster's stopped node, in the folder from, into a new store for a broker
// that is alone. It needs no other node, and changes nothing in from. A replica's latest messages may be only
// in its Raft log, so that is applied too. whole is false if a stream had a gap, at which its copy ends.
func Detach(ctx context.Context, from, to string, log *slog.Logger) (whole bool, err error) {
	streams, err := findStores(from, logAccount, "streams")
	if err != nil {
		return false, err
	}
	raftLogs, err := findStores(from, systemAccount, "_js_")
	if err != nil {
		return false, err
	}
	// The server writes a stream's settings with a checksum, so it makes empty streams, which then get the files.
	all := slices.Concat(streams, raftLogs)
	err = withBroker(to, log, func(js jetstream.JetStream) error {
		for _, s := range all {
			if _, err := js.CreateStream(ctx, s.config); err != nil {
				return err
			}
		}
		return nil
	})
	for _, s := range all {
		if err == nil {
			err = copyFiles(filepath.Join(s.dir, messagesDir), filepath.Join(to, server.JetStreamStoreDir, logAccount, "streams", s.config.Name, messagesDir))
		}
	}
	if err != nil {
		return false, err
	}
	whole = true
	err = withBroker(to, log, func(js jetstream.JetStream) error {
		for _, raftLog := range raftLogs {
			err := raftLog.replay(ctx, js)
			if errors.Is(err, errGap) {
				whole, err = false, nil
			}
			if err = errors.Join(err, js.DeleteStream(ctx, raftLog.config.Name)); err != nil {
				return fmt.Errorf("read %s: %w", raftLog.dir, err)
			}
		}
		return nil
	})
	return whole, err
}

const messagesDir = "msgs"

// fileStore is the folder of a stream or of a Raft log, which JetStream stores alike.
type fileStore struct {
	dir    string
	config jetstream.StreamConfig
}

// findStores lists an account's stores of one kind, with settings for one replica. It leaves out the cluster's own Raft log.
func findStores(root, account, kind string) (stores []fileStore, err error) {
	parent := filepath.Join(root, server.JetStreamStoreDir, account, kind)
	names, _ := fs.Glob(os.DirFS(parent), "[A-Z]*/"+server.JetStreamMetaFile)
	for _, name := range names {
		s := fileStore{dir: filepath.Join(parent, filepath.Dir(name))}
		data, err := os.ReadFile(filepath.Join(parent, name))
		if err == nil {
			err = json.Unmarshal(data, &s.config)
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", s.dir, err)
		}
		s.config.Replicas, s.config.Placement = 1, nil
		stores = append(stores, s)
	}
	return stores, nil
}

// replay applies the copy of a Raft log to the copy of its stream.
func (s fileStore) replay(ctx context.Context, js jetstream.JetStream) error {
	raftLog, err := js.Stream(ctx, s.config.Name)
	if err != nil {
		return err
	}
	stream, err := js.Stream(ctx, s.config.Metadata["stream"])
	if err != nil {
		return err
	}
	snapshot, err := s.latestSnapshot()
	if err != nil {
		return err
	}
	return (&replay{js: js, stream: stream}).run(ctx, raftLog, snapshot)
}

// latestSnapshot returns nil if a Raft log has none.
func (s fileStore) latestSnapshot() (snapshot []byte, err error) {
	names, _ := fs.Glob(os.DirFS(s.dir), "snapshots/snap.*[0-9]")
	var latest uint64
	for _, name := range names {
		var term, index uint64
		if _, err := fmt.Sscanf(name, "snapshots/snap.%d.%d", &term, &index); err != nil || index <= latest {
			continue
		}
		latest = index
		if snapshot, err = os.ReadFile(filepath.Join(s.dir, name)); err != nil {
			return nil, err
		}
	}
	return snapshot, nil
}

func withBroker(dir string, log *slog.Logger, use func(jetstream.JetStream) error) error {
	b, err := Start(dir, nil, func(string) (proto.DeviceID, bool) { return "", false }, log)
	if err != nil {
		return err
	}
	js, err := jetstream.New(b.Log, jetstream.WithDefaultTimeout(time.Minute))
	if err == nil {
		err = use(js)
	}
	return errors.Join(err, b.Close())
}

// copyFiles replaces a folder with flushed copies of another's files.
func copyFiles(from, to string) error {
	files, err := os.ReadDir(from)
	if err := errors.Join(err, os.RemoveAll(to), os.Mkdir(to, 0o700)); err != nil {
		return err
	}
	for _, file := range files {
		if err := copyFile(filepath.Join(from, file.Name()), filepath.Join(to, file.Name())); err != nil {
			return err
		}
	}
	dir, err := os.Open(to)
	if err != nil {
		return err
	}
	_ = dir.Sync() // Windows cannot flush a folder.
	return dir.Close()
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Sync(), copied.Close())
}
