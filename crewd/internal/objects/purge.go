package objects

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Purge deletes all of an owner's objects.
func (s *Store) Purge(ctx context.Context, owner string) error {
	return s.purge(ctx, "object."+owner+".>")
}

// Unname makes an object impossible to find. [Store.PurgeUnnamed] then frees its bytes.
func (s *Store) Unname(ctx context.Context, key Key) error { return s.purge(ctx, key.subject()) }

// CountChunks returns how many chunks each owner has, whether or not an object is made of them.
func (s *Store) CountChunks(ctx context.Context) (map[string]int, error) {
	subjects, err := s.subjects(ctx, "object.*.chunk.*")
	counts := map[string]int{}
	for subject, n := range subjects {
		counts[strings.Split(subject, ".")[1]] += int(n)
	}
	return counts, err
}

// PurgeUnnamed deletes an owner's chunks that belong to no object, and to no upload
// under way, as after a crash. It returns of how many uploads they were.
func (s *Store) PurgeUnnamed(ctx context.Context, owner string) (purged int, err error) {
	subjects, err := s.subjects(ctx, "object."+owner+".chunk.*")
	if err != nil {
		return 0, err
	}
	// An upload that is not under way now has written its name by now, if it ever will.
	var ended []string
	for subject := range subjects {
		if _, arriving := s.arriving.Load(subject); !arriving {
			ended = append(ended, subject)
		}
	}
	lastChunks, err := s.lastChunks(ctx, owner)
	if err != nil {
		return 0, err
	}
	for _, subject := range ended {
		last, err := s.last(ctx, subject)
		if last != nil && !lastChunks[last.Sequence] {
			purged++
			err = s.purge(ctx, subject)
		}
		if err != nil {
			return purged, err
		}
	}
	return purged, nil
}

// lastChunks has the last chunk of each of an owner's objects. JetStream passes over a message
// that fails its checksum, so the names that were read are checked against its own list.
func (s *Store) lastChunks(ctx context.Context, owner string) (map[uint64]bool, error) {
	unread, err := s.subjects(ctx, "object."+owner+".name.*")
	if err != nil {
		return nil, err
	}
	last := map[uint64]bool{}
	for object, err := range s.Of(ctx, owner) {
		if err != nil {
			return nil, err
		}
		delete(unread, object.subject())
		if len(object.Chunks) > 0 {
			last[slices.Max(object.Chunks)] = true
		}
	}
	if len(unread) > 0 {
		return nil, fmt.Errorf("%d objects of %s could not be read", len(unread), owner)
	}
	return last, nil
}

// subjects counts the messages of each subject that matches a filter.
func (s *Store) subjects(ctx context.Context, filter string) (map[string]uint64, error) {
	stream, err := s.js.Stream(ctx, streamName) // Info would replace what is set on first use
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(filter))
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}
