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

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
)

type actor struct {
	template wire.Template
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

// with serves a method whose request has one field, and whose reply nobody reads.
func with[T any](in call, handle func(T) error) error {
	return unary(in, func(request wire.One[T]) (wire.Empty, error) { return wire.Empty{}, handle(request.Of) })
}

func (c *Cluster) control(in call) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if in.header("authorization") != "Bearer "+c.token {
		return status.Error(codes.Unauthenticated, "the token is not valid")
	}
	switch strings.TrimPrefix(in.service+".", wire.Control+".") + in.method {
	case "CreateAtespace":
		return with(in, c.createAtespace)
	case "CreateActorTemplate":
		return with(in, c.createTemplate)
	case "DeleteActorTemplate":
		return with(in, c.deleteTemplate)
	case "ListActorTemplates":
		return unary(in, c.listTemplates)
	case "CreateActor":
		return with(in, c.createActor)
	case "GetActor":
		return unary(in, c.getActor)
	case "CreateActorEgressPolicy":
		return unary(in, func(r wire.PolicyRequest) (wire.Empty, error) { return wire.Empty{}, c.createPolicy(r) })
	case "ResumeActor":
		return with(in, c.resume)
	case "SuspendActor":
		return unary(in, func(r wire.SuspendRequest) (wire.Empty, error) { return wire.Empty{}, c.suspend(r.Actor) })
	case "DeleteActor":
		return with(in, func(ref wire.Ref) error {
			defer delete(c.actors, ref)
			return c.suspend(ref)
		})
	}
	return status.Error(codes.Unimplemented, "unknown method")
}

func (c *Cluster) createAtespace(space wire.Named) error {
	switch {
	case space.Metadata.Atespace != "" || !shortName.MatchString(space.Metadata.Name):
		return invalid("metadata")
	case c.atespaces[space.Metadata.Name]:
		return errExists
	}
	c.atespaces[space.Metadata.Name] = true
	return nil
}

func (c *Cluster) createTemplate(t wire.Template) error {
	_, exists := c.templates[t.Metadata]
	switch size := t.Limits.Of; {
	case !c.atespaces[t.Metadata.Atespace] || !shortName.MatchString(t.Metadata.Name):
		return invalid("metadata")
	case len(t.Containers) != 1 || !pinnedImage.MatchString(t.Containers[0].Image):
		return invalid("containers")
	case size.MilliCPU <= 0 || size.MemoryBytes <= 0:
		return invalid("resources")
	case t.Snapshots.Fidelity != wire.FidelityVolumes:
		return invalid("this stand-in keeps only volumes")
	case exists:
		return errExists
	}
	mounts := t.Containers[0].Mounts
	for _, m := range mounts {
		nested := slices.ContainsFunc(mounts, func(other wire.VolumeMount) bool { return strings.HasPrefix(m.Path, other.Path+"/") })
		if nested || !slices.ContainsFunc(t.Volumes, func(v wire.Volume) bool {
			return v.Name == m.Name && (v.DurableDir != nil) != pinnedImage.MatchString(v.Image.Of)
		}) {
			return invalid("volume_mounts")
		}
	}
	c.templates[t.Metadata] = t
	return nil
}

func (c *Cluster) deleteTemplate(ref wire.Ref) error {
	if _, exists := c.templates[ref]; !exists {
		return errNotFound
	}
	for _, a := range c.actors {
		if a.template.Metadata == ref {
			return status.Error(codes.FailedPrecondition, "an actor uses it")
		}
	}
	delete(c.templates, ref)
	return nil
}

// listTemplates gives one to a page.
func (c *Cluster) listTemplates(r wire.ListRequest) (wire.ListReply, error) {
	for _, ref := range slices.SortedFunc(maps.Keys(c.templates), func(a, b wire.Ref) int { return cmp.Compare(a.Name, b.Name) }) {
		if ref.Atespace == r.Atespace && ref.Name > r.Options.PageToken {
			return wire.ListReply{Items: []wire.Named{{Metadata: ref}}, NextPageToken: ref.Name}, nil
		}
	}
	return wire.ListReply{}, nil
}

func (c *Cluster) createActor(a wire.Actor) error {
	template, exists := c.templates[a.Template]
	switch {
	case !exists || !shortName.MatchString(a.Metadata.Name):
		return invalid("actor")
	case c.actors[a.Metadata] != nil:
		return errExists
	}
	dir, err := os.MkdirTemp(c.dir, "actor")
	c.actors[a.Metadata] = &actor{template: template, dir: dir}
	return err
}

func (c *Cluster) getActor(r wire.One[wire.Ref]) (wire.Actor, error) {
	switch a := c.actors[r.Of]; {
	case a == nil:
		return wire.Actor{}, errNotFound
	case a.guest == nil:
		return wire.Actor{Status: wire.ActorStatus{State: wire.ActorSuspended}}, nil
	}
	return wire.Actor{Status: wire.ActorStatus{State: wire.ActorRunning}}, nil
}

func (c *Cluster) createPolicy(r wire.PolicyRequest) error {
	a := c.actors[r.Actor]
	switch {
	case a == nil:
		return errNotFound
	case r.Policy.Metadata != wire.Ref{Atespace: r.Actor.Atespace, Name: "default"}:
		return invalid("metadata")
	case a.hasPolicy:
		return errExists
	}
	taken := map[string]bool{}
	for _, rule := range r.Policy.Rules {
		protocol, to := "http", rule.HTTP
		if to == nil {
			protocol, to = "tls", rule.TLSPassthrough
		}
		for _, name := range to.Hostnames {
			destination := name + ":" + cmp.Or(strings.Trim(fmt.Sprint(to.Ports.Numbers), "[]"), "*")
			if !hostPattern.MatchString(name) || taken[destination] || (to.Ports.All == nil) == (to.Ports.Numbers == nil) {
				return invalid("rules: " + destination)
			}
			taken[destination], a.egress = true, append(a.egress, protocol+" "+destination)
		}
	}
	a.hasPolicy = true
	return nil
}

func (c *Cluster) resume(ref wire.Ref) error {
	a := c.actors[ref]
	switch {
	case a == nil:
		return errNotFound
	case !a.hasPolicy:
		c.t.Errorf("%s was resumed before it had an egress policy", ref.Name)
	case a.guest != nil:
		return nil
	}
	var spec sandbox.Spec
	for _, m := range a.template.Containers[0].Mounts {
		source := filepath.Join(a.dir, m.Name)
		if err := os.MkdirAll(source, 0o755); err != nil {
			return err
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
	return err
}

func (c *Cluster) suspend(ref wire.Ref) error {
	a := c.actors[ref]
	if a == nil {
		return errNotFound
	}
	if g := a.guest; g != nil {
		a.guest = nil
		return g.box.Close()
	}
	return nil
}
