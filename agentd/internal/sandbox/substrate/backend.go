// Package substrate runs sandboxes as actors of an Agent Substrate cluster.
//
// Each has a template and an actor of the same name. The actor runs the task's
// own image, with Substrate's guest mounted into it, and works on copies of the device's folders.
package substrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
)

const (
	// callPatience bounds a call to the control API, which may have an image to pull.
	callPatience = 10 * time.Minute
	// leavePatience bounds the removal or suspension of an actor.
	leavePatience = time.Minute
)

// Backend implements [sandbox.Backend]. Its sandboxes are [sandbox.Remote].
type Backend struct {
	settings Settings
	// prefix starts the names of this device's actors.
	prefix  string
	control wire.Service
	router  *http.Client
}

// New makes no call. The owner, in lower-case letters and digits, keeps apart the devices that share an atespace.
func New(settings Settings, owner string) (*Backend, error) {
	settings.Atespace = cmp.Or(settings.Atespace, "axcrew")
	b := &Backend{settings: settings, prefix: "ax-" + owner + "-"}
	control, err := settings.client(settings.ServerName)
	if err == nil {
		b.router, err = settings.client("")
	}
	b.control = wire.Service{Client: control, URL: strings.TrimRight(settings.Endpoint, "/") + "/" + wire.Control, Header: settings.authorization}
	return b, err
}

// Close releases the connections. It leaves the actors, for the next back end to adopt or sweep.
func (b *Backend) Close() error {
	b.control.Client.CloseIdleConnections()
	b.router.CloseIdleConnections()
	return nil
}

func (b *Backend) ref(name string) wire.Ref {
	return wire.Ref{Atespace: b.settings.Atespace, Name: b.prefix + name}
}

// call tries again for a few seconds if the cluster is busy, and takes the given codes for success.
func (b *Backend) call(ctx context.Context, method string, request, reply any, fine ...wire.Code) error {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		err := b.control.Call(ctx, method, request, reply)
		switch {
		case err == nil || slices.ContainsFunc(fine, func(code wire.Code) bool { return wire.Is(err, code) }):
			return nil
		case wire.Is(err, wire.Unimplemented):
			return fmt.Errorf("the cluster has no %s.%s, so it is another revision of Substrate than %s, which this ax speaks", wire.Control, method, wire.ControlRevision)
		case !wire.Is(err, wire.Aborted) && !wire.Is(err, wire.Unavailable) || pause > 5*time.Second || !sleep(ctx, pause):
			return fmt.Errorf("the cluster's %s: %w", method, err)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func one[T any](of T) wire.One[T] { return wire.One[T]{Of: of} }

// Open implements [sandbox.Backend]. It adopts the actor of spec's name, if there is one, with its files and none of its processes.
func (b *Backend) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	ref := b.ref(spec.Name)
	template, err := b.template(ref, spec)
	if err != nil {
		return nil, err
	}
	rules, err := egressRules(spec.Hosts)
	if err != nil {
		return nil, err
	}
	for _, step := range []struct {
		method  string
		request any
	}{
		{"CreateAtespace", one(wire.Named{Metadata: wire.Ref{Name: ref.Atespace}})},
		{"CreateActorTemplate", one(template)},
		{"CreateActor", one(wire.Actor{Metadata: ref, Template: ref})},
		// An actor is created suspended, so nothing runs before its policy is in place.
		{"CreateActorEgressPolicy", wire.PolicyRequest{Actor: ref, Policy: wire.EgressPolicy{Metadata: wire.Ref{Atespace: ref.Atespace, Name: "default"}, Rules: rules}}},
	} {
		if err := b.call(ctx, step.method, step.request, nil, wire.AlreadyExists); err != nil {
			return nil, err
		}
	}
	if err := b.wake(ctx, ref); err != nil {
		return nil, err
	}
	s := newBox(b, spec)
	if err := s.fill(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (b *Backend) wake(ctx context.Context, ref wire.Ref) error {
	var actor wire.Actor
	err := b.call(ctx, "GetActor", one(ref), &actor)
	switch {
	case err != nil:
	case actor.Status.State == wire.ActorCrashed:
		err = fmt.Errorf("its actor has crashed: %.500s", actor.Status.Crash.Of)
	case actor.Status.State != wire.ActorSuspended: // a daemon that died left it running
		err = b.suspend(ctx, ref)
	}
	if err != nil {
		return err
	}
	return b.call(ctx, "ResumeActor", one(ref), nil)
}

func (b *Backend) suspend(ctx context.Context, ref wire.Ref) error {
	return b.call(ctx, "SuspendActor", wire.SuspendRequest{Actor: ref, Durability: one(wire.Synchronous)}, nil)
}

// Discard removes a sandbox's actor and template, if it has them.
func (b *Backend) Discard(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), leavePatience)
	defer cancel()
	if err := b.call(ctx, "DeleteActor", one(b.ref(name)), nil, wire.NotFound); err != nil {
		return err
	}
	return b.call(ctx, "DeleteActorTemplate", one(b.ref(name)), nil, wire.NotFound)
}

// Names lists the sandboxes that have anything in the cluster. Each has its template first, and last.
func (b *Backend) Names(ctx context.Context) (names []string, err error) {
	for request := (wire.ListRequest{Atespace: b.settings.Atespace}); ; {
		var page wire.ListReply
		if err := b.call(ctx, "ListActorTemplates", request, &page, wire.NotFound); err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			if name, ours := strings.CutPrefix(item.Metadata.Name, b.prefix); ours {
				names = append(names, name)
			}
		}
		if page.NextPageToken == "" || page.NextPageToken == request.Options.PageToken {
			return names, nil
		}
		request.Options.PageToken = page.NextPageToken
	}
}

// Sweep discards each of the owner's sandboxes that is not wanted. It asks only after it has listed them.
func (b *Backend) Sweep(ctx context.Context, wanted func(name string) bool) error {
	names, err := b.Names(ctx)
	for _, name := range names {
		if ctx.Err() == nil && !wanted(name) {
			err = errors.Join(err, b.Discard(name))
		}
	}
	return err
}
