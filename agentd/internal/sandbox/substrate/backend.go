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
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
)

const (
	// callTimeout bounds a call to the control API, which may have an image to pull.
	callTimeout = 10 * time.Minute
	// leaveTimeout bounds the removal or suspension of an actor.
	leaveTimeout = time.Minute
)

// Backend implements [sandbox.Backend]. Its sandboxes are [sandbox.Remote].
type Backend struct {
	settings Settings
	// prefix starts the names of this device's actors.
	prefix           string
	control          wire.ControlClient
	endpoint, router connection
}

// New makes no call. The owner, in lower-case letters and digits, keeps apart the devices that share an atespace.
func New(settings Settings, owner string) (*Backend, error) {
	settings.Atespace = cmp.Or(settings.Atespace, "axcrew")
	endpoint, err := settings.connect(settings.Endpoint, settings.ServerName, grpc.WithUnaryInterceptor(settings.callControl))
	if err != nil {
		return nil, err
	}
	router, err := settings.connect(settings.Router, "")
	if err != nil {
		return nil, errors.Join(err, endpoint.Close())
	}
	return &Backend{settings: settings, prefix: "ax-" + owner + "-", control: wire.NewControlClient(endpoint), endpoint: endpoint, router: router}, nil
}

// Close releases the connections. It leaves the actors, for the next back end to adopt or sweep.
func (b *Backend) Close() error { return errors.Join(b.endpoint.Close(), b.router.Close()) }

func (b *Backend) ref(name string) *wire.Ref {
	return &wire.Ref{Atespace: b.settings.Atespace, Name: b.prefix + name}
}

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
	if err := b.create(ctx, template, rules); err != nil {
		return nil, err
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

// create makes whichever parts of an actor do not exist yet.
func (b *Backend) create(ctx context.Context, template *wire.Template, rules []*wire.EgressRule) error {
	ref := template.Metadata
	_, err := b.control.CreateAtespace(ctx, &wire.AtespaceRequest{Atespace: &wire.Named{Metadata: &wire.Ref{Name: ref.Atespace}}})
	if unless(codes.AlreadyExists, err) == nil {
		_, err = b.control.CreateActorTemplate(ctx, &wire.TemplateRequest{Template: template})
	}
	if unless(codes.AlreadyExists, err) == nil {
		_, err = b.control.CreateActor(ctx, &wire.ActorRequest{Actor: &wire.Actor{Metadata: ref, Template: ref}})
	}
	if unless(codes.AlreadyExists, err) == nil { // An actor is created suspended, so nothing runs before its policy is in place.
		policy := &wire.EgressPolicy{Metadata: &wire.Ref{Atespace: ref.Atespace, Name: "default"}, Rules: rules}
		_, err = b.control.CreateActorEgressPolicy(ctx, &wire.PolicyRequest{Actor: ref, Policy: policy})
	}
	return unless(codes.AlreadyExists, err)
}

func (b *Backend) wake(ctx context.Context, ref *wire.Ref) error {
	actor, err := b.control.GetActor(ctx, &wire.RefRequest{Ref: ref})
	switch state := actor.GetStatus().GetState(); {
	case err != nil:
	case state == wire.Actor_CRASHED:
		err = fmt.Errorf("its actor has crashed: %.500s", actor.GetStatus().GetCrash().GetMessage())
	case state != wire.Actor_SUSPENDED: // a daemon that died left it running
		err = b.suspend(ctx, ref)
	}
	if err == nil {
		_, err = b.control.ResumeActor(ctx, &wire.RefRequest{Ref: ref})
	}
	return err
}

func (b *Backend) suspend(ctx context.Context, ref *wire.Ref) error {
	_, err := b.control.SuspendActor(ctx, &wire.SuspendRequest{Actor: ref, Durability: &wire.SuspendRequest_Durability{Mode: wire.SuspendRequest_SYNCHRONOUS}})
	return err
}

// Discard removes a sandbox's actor and template, if it has them.
func (b *Backend) Discard(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	request := &wire.RefRequest{Ref: b.ref(name)}
	_, err := b.control.DeleteActor(ctx, request)
	if unless(codes.NotFound, err) == nil {
		_, err = b.control.DeleteActorTemplate(ctx, request)
	}
	return unless(codes.NotFound, err)
}

// Names lists the sandboxes that have anything in the cluster. Each has its template first, and last.
func (b *Backend) Names(ctx context.Context) (names []string, err error) {
	for request := (&wire.ListRequest{Atespace: b.settings.Atespace}); ; {
		page, err := b.control.ListActorTemplates(ctx, request)
		if unless(codes.NotFound, err) != nil {
			return nil, err
		}
		for _, item := range page.GetItems() {
			if name, ours := strings.CutPrefix(item.GetMetadata().GetName(), b.prefix); ours {
				names = append(names, name)
			}
		}
		next := page.GetNextPageToken()
		if next == "" || next == request.GetOptions().GetPageToken() {
			return names, nil
		}
		request.Options = &wire.ListRequest_Options{PageToken: next}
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
