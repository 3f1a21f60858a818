package gateway

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/backup"
	"github.com/axcrew/axcrew/crewd/internal/broker"
	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto/privatefile"
)

// The gateway's folder has its keys, and either a store or a cluster folder with a store. The members in the cluster folder say which counts.
const (
	gatewayDir = "gateway"
	clusterDir = "cluster"
	streamsDir = "jetstream"
	indexFile  = "index.db"

	tokenKeyFile   = "token.key"
	ownerTokenFile = "owner.token"
	pushKeyFile    = "push.key"
)

// keyFiles are shared by all nodes, and go into a backup.
var keyFiles = []string{tokenKeyFile, ownerTokenFile, pushKeyFile, pairing.CertificateFile}

func readKeys(dir string) (map[string][]byte, error) {
	keys := map[string][]byte{}
	for _, name := range keyFiles {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil {
			keys[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return keys, nil
}

func writeKeys(dir string, keys map[string][]byte) (err error) {
	for _, name := range keyFiles {
		if data, ok := keys[name]; ok {
			err = errors.Join(err, privatefile.Write(filepath.Join(dir, name), data))
		}
	}
	return err
}

func streams() []jetstream.StreamConfig {
	return []jetstream.StreamConfig{eventlog.Stream(), objects.Stream()}
}

// store is a node's JetStream, with the index of its log.
type store struct {
	lifetime
	broker *broker.Broker
	index  *readmodel.Store
	// access is filled by whichever scheduler last read the log.
	access *access.Registry
}

// openStore opens the store in dir. Unless it is a cluster's, it creates the streams too.
func openStore(ctx context.Context, dir string, cluster *broker.Cluster, logger *slog.Logger) (s *store, err error) {
	s = &store{access: access.NewRegistry()}
	if s.broker, err = broker.Start(dir, cluster, s.access.Device, logger); err != nil {
		return nil, err
	}
	s.onClose(s.broker.Close)
	if cluster == nil {
		err = s.broker.Create(ctx, 1, streams()...)
	}
	if err == nil {
		s.index, err = readmodel.Open(filepath.Join(dir, indexFile))
	}
	if err != nil {
		return nil, errors.Join(err, s.end())
	}
	s.onClose(s.index.Close)
	s.spawn(func(ctx context.Context) { s.index.WriteBehind(ctx, logger) })
	return s, nil
}

// contents opens the streams.
func (s *store) contents(ctx context.Context) (backup.Stores, error) {
	log, err := eventlog.Open(ctx, s.broker.Log)
	if err != nil {
		return backup.Stores{}, err
	}
	store, err := objects.Open(s.broker.Log)
	return backup.Stores{Keys: map[string][]byte{}, Log: log, Objects: store}, err
}
