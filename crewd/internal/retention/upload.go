package retention

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/crewd/internal/quota"
	"github.com/axcrew/axcrew/proto"
)

// Upload is an object that is about to arrive.
type Upload struct {
	objects.Key
	// Sender submitted the run, or sends the source.
	Sender proto.TokenID
	Body   io.Reader
	SHA256 string
	// Announced is its size if the sender has said, and otherwise 0. Limit bounds it.
	Announced, Limit int64
}

// Store keeps an upload if there is room for it, and if it has a run, that has not been deleted.
func (k *Keeper) Store(ctx context.Context, u Upload) error {
	if err := cmp.Or(objects.CheckSize(u.Announced, u.Limit), k.checkOwner(ctx, u.Owner)); err != nil {
		return err
	}
	err := k.put(ctx, u)
	if code := proto.CodeOf(err); code == proto.CodeTooLarge {
		k.parts.Logger.Warn("an upload is refused", "owner", u.Owner, "name", u.Name, "why", err)
	} else if err != nil && code == "" { // the store failed, and so may its cleaning up
		k.littered.Store(true)
	}
	if err != nil {
		return err
	}
	err = k.checkOwner(ctx, u.Owner)
	if err != nil { // it was deleted meanwhile
		k.littered.Store(true)
	}
	return err
}

func (k *Keeper) put(ctx context.Context, u Upload) error {
	room, err := k.ledger.Begin(k.claim(u.Key, u.Sender), u.Announced)
	var stored objects.Object
	if err == nil {
		stored, err = k.parts.Objects.PutIf(ctx, u.Key, u.Body, u.SHA256, func(size int64) error {
			return cmp.Or(objects.CheckSize(size, u.Limit), room.Admit(size))
		})
	}
	room.End(stored.Sequence)
	return err
}

// checkOwner returns a [proto.CodeGone] for a run that has been deleted.
func (k *Keeper) checkOwner(ctx context.Context, owner string) error {
	if !isRun(owner) {
		return nil
	}
	switch err := k.parts.Scheduler.CheckRun(ctx, proto.RunID(owner)); proto.CodeOf(err) {
	case proto.CodeNotFound:
		return proto.Errorf(proto.CodeGone, "%s has been deleted", owner).WithHint("Nothing more can be stored for it.")
	case proto.CodeGone: // it has lost only its events
		return nil
	default:
		return err
	}
}

func (k *Keeper) claim(key objects.Key, sender proto.TokenID) quota.Claim {
	return quota.Claim{
		Owner: key.Owner, Name: key.Name, Holder: k.parts.Access.Holder(sender), Class: classOf(key),
		IsRecord: strings.HasPrefix(key.Name, string(proto.ObjectWork)+"/"),
	}
}

func isRun(owner string) bool { return proto.RunID(owner).Valid() }

func classOf(key objects.Key) quota.Class {
	switch {
	case !isRun(key.Owner):
		return quota.Source
	case strings.HasPrefix(key.Name, string(proto.ObjectBlob)+"/"):
		return quota.Artifacts
	}
	return quota.Work
}
