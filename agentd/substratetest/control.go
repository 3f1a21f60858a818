package substratetest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
)

type actor struct {
	template *wire.Template
	// dir has its durable volumes. guest is nil while it is suspended.
	dir       string
	guest     *guest
	hasPolicy bool
	egress    []string
}

var (
	shortName   = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	pinnedImage = regexp.MustCompile(`^\S+@sha256:[0-9a-f]{64}$`)
	hostPattern = regexp.MustCompile(`^(\*|(\*\.)?([a-z0-9-]+\.)*[a-z][a-z0-9-]*)$`)

	errNotFound = status.Error(codes.NotFound, "not found")
	errExists   = status.Error(codes.AlreadyExists, "already exists")
)

func invalid(what string) error { return status.Error(codes.InvalidArgument, what) }

// empty is the reply that nobody reads. A nil one is sent as an empty message.
type empty = emptypb.Empty

func key(ref *wire.Ref) string { return ref.GetAtespace() + "/" + ref.GetName() }

// control serves the control API. Its methods run under the cluster's lock.
type control struct {
	wire.UnimplementedControlServer
	*Cluster
}

func (c *Cluster) authorize(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if header(ctx, "authorization") != "Bearer "+c.token {
		return nil, status.Error(codes.Unauthenticated, "the token is not valid")
	}
	return handle(ctx, request)
}

func (c control) CreateAtespace(_ context.Context, r *wire.AtespaceRequest) (*empty, error) {
	space := r.Atespace
	switch {
	case space.Metadata.Atespace != "" || !shortName.MatchString(space.Metadata.Name):
		return nil, invalid("metadata")
	case c.atespaces[space.Metadata.Name]:
		return nil, errExists
	}
	c.atespaces[space.Metadata.Name] = true
	return nil, nil
}

func (c control) CreateActorTemplate(_ context.Context, r *wire.TemplateRequest) (*empty, error) {
	t := r.Template
	_, exists := c.templates[key(t.Metadata)]
	switch size := t.GetResources().GetLimits(); {
	case !c.atespaces[t.Metadata.Atespace] || !shortName.MatchString(t.Metadata.Name):
		return nil, invalid("metadata")
	case len(t.Containers) != 1 || !pinnedImage.MatchString(t.Containers[0].Image):
		return nil, invalid("containers")
	case size.GetMilliCpu() <= 0 || size.GetMemoryBytes() <= 0:
		return nil, invalid("resources")
	case t.GetSnapshots().GetFidelity() != wire.Snapshots_VOLUMES:
		return nil, invalid("this stand-in keeps only volumes")
	case exists:
		return nil, errExists
	}
	mounts := t.Containers[0].Mounts
	for _, m := range mounts {
		nested := slices.ContainsFunc(mounts, func(other *wire.Container_Mount) bool { return strings.HasPrefix(m.Path, other.Path+"/") })
		if nested || !slices.ContainsFunc(t.Volumes, func(v *wire.Volume) bool {
			return v.Name == m.Name && (v.DurableDir != nil) != pinnedImage.MatchString(v.GetImage().GetReference())
		}) {
			return nil, invalid("volume_mounts")
		}
	}
	c.templates[key(t.Metadata)] = t
	return nil, nil
}

func (c control) DeleteActorTemplate(_ context.Context, r *wire.RefRequest) (*empty, error) {
	ref := key(r.Ref)
	if _, exists := c.templates[ref]; !exists {
		return nil, errNotFound
	}
	for _, a := range c.actors {
		if key(a.template.Metadata) == ref {
			return nil, status.Error(codes.FailedPrecondition, "an actor uses it")
		}
	}
	delete(c.templates, ref)
	return nil, nil
}

// ListActorTemplates gives one to a page.
func (c control) ListActorTemplates(_ context.Context, r *wire.ListRequest) (*wire.ListReply, error) {
	for _, name := range slices.Sorted(maps.Keys(c.templates)) {
		if ref := c.templates[name].Metadata; ref.Atespace == r.Atespace && ref.Name > r.GetOptions().GetPageToken() {
			return &wire.ListReply{Items: []*wire.Named{{Metadata: ref}}, NextPageToken: ref.Name}, nil
		}
	}
	return &wire.ListReply{}, nil
}

func (c control) CreateActor(_ context.Context, r *wire.ActorRequest) (*empty, error) {
	a := r.Actor
	template, exists := c.templates[key(a.Template)]
	switch {
	case !exists || !shortName.MatchString(a.Metadata.Name):
		return nil, invalid("actor")
	case c.actors[key(a.Metadata)] != nil:
		return nil, errExists
	}
	dir, err := os.MkdirTemp(c.dir, "actor")
	c.actors[key(a.Metadata)] = &actor{template: template, dir: dir}
	return nil, err
}

func (c control) GetActor(_ context.Context, r *wire.RefRequest) (*wire.Actor, error) {
	switch a := c.actors[key(r.Ref)]; {
	case a == nil:
		return nil, errNotFound
	case a.guest == nil:
		return &wire.Actor{Status: &wire.Actor_Status{State: wire.Actor_SUSPENDED}}, nil
	}
	return &wire.Actor{Status: &wire.Actor_Status{State: wire.Actor_RUNNING}}, nil
}

func (c control) CreateActorEgressPolicy(_ context.Context, r *wire.PolicyRequest) (*empty, error) {
	a := c.actors[key(r.Actor)]
	switch {
	case a == nil:
		return nil, errNotFound
	case key(r.Policy.Metadata) != r.Actor.Atespace+"/default":
		return nil, invalid("metadata")
	case a.hasPolicy:
		return nil, errExists
	}
	taken := map[string]bool{}
	for _, rule := range r.Policy.Rules {
		protocol, to := "http", rule.Http
		if to == nil {
			protocol, to = "tls", rule.TlsPassthrough
		}
		for _, name := range to.Hostnames {
			destination := name + ":" + cmp.Or(strings.Trim(fmt.Sprint(to.Ports.Numbers), "[]"), "*")
			if !hostPattern.MatchString(name) || taken[destination] || (to.Ports.All == nil) == (to.Ports.Numbers == nil) {
				return nil, invalid("rules: " + destination)
			}
			taken[destination], a.egress = true, append(a.egress, protocol+" "+destination)
		}
	}
	a.hasPolicy = true
	return nil, nil
}

func (c control) ResumeActor(_ context.Context, r *wire.RefRequest) (*empty, error) {
	a := c.actors[key(r.Ref)]
	switch {
	case a == nil:
		return nil, errNotFound
	case !a.hasPolicy:
		c.t.Errorf("%s was resumed before it had an egress policy", r.Ref.Name)
	case a.guest != nil:
		return nil, nil
	}
	var spec sandbox.Spec
	for _, m := range a.template.Containers[0].Mounts {
		source := filepath.Join(a.dir, m.Name)
		if err := os.MkdirAll(source, 0o755); err != nil {
			return nil, err
		}
		if m.Path == sandbox.Workspace {
			spec.Workspace = source
		} else {
			spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: source, Target: m.Path, Writable: true})
		}
	}
	box, err := c.machines.Open(context.Background(), spec)
	if err == nil {
		a.guest = &guest{box: box, processes: map[string]*process{}}
	}
	return nil, err
}

func (c control) SuspendActor(_ context.Context, r *wire.SuspendRequest) (*empty, error) {
	a := c.actors[key(r.Actor)]
	if a == nil {
		return nil, errNotFound
	}
	if g := a.guest; g != nil {
		a.guest = nil
		return nil, g.box.Close()
	}
	return nil, nil
}

func (c control) DeleteActor(ctx context.Context, r *wire.RefRequest) (*empty, error) {
	defer delete(c.actors, key(r.Ref))
	return c.SuspendActor(ctx, &wire.SuspendRequest{Actor: r.Ref})
}
