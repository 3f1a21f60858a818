// Package backup copies all that a gateway has into one stream, and back.
//
// The stream is a gzipped tar. It holds commits and objects rather than
// JetStream's files, so it can be loaded into a store with any number of replicas.
package backup

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// The first entry is named for the format. Then come key/NAME, log/SUBJECT/SEQ,
// object/OWNER/SHA256/NAME, and last of all the end.
const (
	signature = "axcrew-backup-"
	// Earlier formats differ only in what their logs can hold.
	format = "4"
	end    = "end"

	// mergeBytes is up to what size commits of one subject in a row are loaded as one.
	mergeBytes = 256 << 10
)

// Stores are what is copied.
type Stores struct {
	// Keys holds the gateway's private files, by name.
	Keys    map[string][]byte
	Log     *eventlog.Log
	Objects *objects.Store
}

// Write copies the stores as of now. They may be added to meanwhile, but nothing may be deleted.
func (s Stores) Write(ctx context.Context, w io.Writer) error {
	head, err := s.Log.Head(ctx)
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600})
	}
	add := func(name string, data []byte) error {
		err := begin(name, int64(len(data)))
		if err == nil {
			_, err = archive.Write(data)
		}
		return err
	}
	err = add(signature+format, nil)
	for name, data := range s.Keys {
		err = cmp.Or(err, add("key/"+name, data))
	}
	for c, failure := range s.Log.Commits(ctx, eventlog.All, 0, head.Position) {
		if err = cmp.Or(err, failure); err == nil {
			err = add(fmt.Sprintf("log/%s/%d", c.Subject, c.Seq), c.Data)
		}
		if err != nil {
			return err
		}
	}
	// An object is stored before any event names it, so these include all that the log needs.
	for object, failure := range s.Objects.All(ctx) {
		if err = cmp.Or(err, failure); err == nil {
			err = cmp.Or(begin(path.Join("object", object.Owner, object.SHA256, object.Name), object.Size), s.Objects.Copy(ctx, archive, object))
		}
		if err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(add(end, nil), archive.Close()); err != nil {
		return err
	}
	return zipped.Close()
}

// Load fills empty stores from a backup. After an error they must be thrown away.
func (s Stores) Load(ctx context.Context, r io.Reader) error {
	var (
		head    eventlog.Head
		pending eventlog.Commit
	)
	flush := func() (err error) {
		if len(pending.Data) > 0 {
			head, err = s.Log.Copy(ctx, head, pending)
		}
		pending = eventlog.Commit{}
		return err
	}
	err := read(r, func(kind, name string, content io.Reader) error {
		switch kind {
		case "key":
			data, err := io.ReadAll(io.LimitReader(content, 1<<20))
			s.Keys[path.Base(name)] = data
			return err
		case "log":
			subject, seq := eventlog.Subject(path.Dir(name)), path.Base(name)
			lastCounts := subject == eventlog.Horizon || subject == eventlog.Snapshot
			if subject != pending.Subject || lastCounts || len(pending.Data) > mergeBytes {
				if err := flush(); err != nil {
					return err
				}
			}
			data := bytes.NewBuffer(pending.Data)
			_, readErr := data.ReadFrom(content)
			number, err := strconv.ParseUint(seq, 10, 64)
			pending = eventlog.Commit{Head: eventlog.Head{Seq: number}, Subject: subject, Data: data.Bytes()}
			return cmp.Or(readErr, err)
		default:
			owner, name, _ := strings.Cut(name, "/")
			sha, name, _ := strings.Cut(name, "/")
			return s.Objects.Put(ctx, objects.Key{Owner: owner, Name: name}, content, sha, proto.MaxObjectBytes)
		}
	})
	if err != nil {
		return err
	}
	return flush()
}

func read(r io.Reader, visit func(kind, name string, content io.Reader) error) error {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return errors.New("it is not a backup of a gateway")
	}
	archive := tar.NewReader(zipped)
	switch first, err := archive.Next(); {
	case err != nil || !strings.HasPrefix(first.Name, signature):
		return errors.New("it is not a backup of a gateway")
	case !slices.Contains([]string{signature + "1", signature + "2", signature + "3", signature + format}, first.Name):
		return errors.New("it is from a newer axcrew: upgrade this one")
	}
	for {
		entry, err := archive.Next()
		if err == nil && entry.Name == end {
			if _, err = io.Copy(io.Discard, zipped); err == nil { // gzip checks its sum at the very end
				return nil
			}
		}
		if err != nil {
			return fmt.Errorf("it is damaged or incomplete: %w", err)
		}
		kind, name, _ := strings.Cut(entry.Name, "/")
		if err := visit(kind, name, archive); err != nil {
			return err
		}
	}
}
