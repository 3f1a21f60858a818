package broker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// changeTimeout bounds a request to change the cluster, which is lost if its leader is.
const changeTimeout = 2 * time.Second

// Leads reports whether this node's replica of a stream is the leader.
func (b *Broker) Leads(stream string) bool {
	return b.server.JetStreamIsStreamLeader(logAccount, stream)
}

// StepDown has another node lead a stream, if this one does.
func (b *Broker) StepDown(stream string) error {
	return b.server.JetStreamStepdownStream(logAccount, stream)
}

// Create creates the streams that do not exist, and returns nil once each has a leader.
func (b *Broker) Create(ctx context.Context, replicas int, streams ...jetstream.StreamConfig) error {
	for _, config := range streams {
		stream, err := b.js.Stream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			config.Replicas = replicas
			stream, err = b.js.CreateStream(ctx, config)
		}
		if err != nil {
			return err
		}
		if group := stream.CachedInfo().Cluster; replicas > 1 && (group == nil || group.Leader == "") {
			return fmt.Errorf("%s has no leader", config.Name)
		}
	}
	return nil
}

// LastWrite returns when a stream last took a message, or the zero time if it has none.
func (b *Broker) LastWrite(ctx context.Context, name string) (time.Time, error) {
	stream, err := b.js.Stream(ctx, name)
	if err != nil || stream.CachedInfo().State.Msgs == 0 {
		return time.Time{}, err
	}
	return stream.CachedInfo().State.LastTime, nil
}

// Replicate asks for streams to have so many replicas, and returns nil once they have.
func (b *Broker) Replicate(ctx context.Context, replicas int, streams ...jetstream.StreamConfig) (err error) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	for _, config := range streams {
		err = errors.Join(err, replicate(ctx, b.js, config.Name, replicas))
	}
	return err
}

func replicate(ctx context.Context, js jetstream.JetStream, name string, replicas int) error {
	stream, err := js.Stream(ctx, name)
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	switch config := info.Config; {
	case config.Placement != nil: // The first format of a cluster began so. JetStream refuses to change both at once.
		config.Placement = nil
		_, err = js.UpdateStream(ctx, config)
	case config.Replicas != replicas:
		config.Replicas = replicas
		_, err = js.UpdateStream(ctx, config)
	case info.Cluster.Leader != "" && len(info.Cluster.Replicas)+1 == replicas:
		return nil
	}
	return errors.Join(fmt.Errorf("%s does not have %d replicas yet", name, replicas), err)
}

// Replicated says which servers have an up-to-date replica of every stream.
func (b *Broker) Replicated(ctx context.Context, streams ...jetstream.StreamConfig) (current map[string]bool, err error) {
	js, err := jetstream.New(b.Log, jetstream.WithDefaultTimeout(time.Second))
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, config := range streams {
		stream, err := js.Stream(ctx, config.Name)
		if err != nil {
			return nil, err
		}
		group := stream.CachedInfo().Cluster
		counts[group.Leader]++
		for _, replica := range group.Replicas {
			if replica.Current && !replica.Offline {
				counts[replica.Name]++
			}
		}
	}
	current = map[string]bool{}
	for node, count := range counts {
		current[node] = count == len(streams)
	}
	return current, nil
}

// Expel takes servers out of the cluster, unless they are out already.
func (b *Broker) Expel(ctx context.Context, servers ...string) error {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	for _, name := range servers {
		request, _ := json.Marshal(server.JSApiMetaServerRemoveRequest{Peer: peerID(name)})
		reply, err := b.system.RequestWithContext(ctx, server.JSApiRemoveServer, request)
		if err != nil {
			return err
		}
		var response server.JSApiMetaServerRemoveResponse
		if err := json.Unmarshal(reply.Data, &response); err != nil {
			return err
		}
		if response.Error != nil && !server.IsNatsErr(response.Error, server.JSClusterServerNotMemberErr) {
			return response.Error
		}
	}
	return nil
}

// peerID returns what Raft calls a server. After a restart, JetStream no longer knows the name of one that is away.
func peerID(name string) string {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	hash := sha256.Sum256([]byte(name))
	id := hash[:8]
	for i, b := range id {
		id[i] = digits[int(b)%len(digits)]
	}
	return string(id)
}
