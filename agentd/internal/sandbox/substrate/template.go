package substrate

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
)

const (
	// Substrate needs every actor to have a size.
	defaultMilliCPU = 1000
	defaultMemory   = 2 << 30

	guestMount   = "/ate"
	guestProgram = guestMount + "/ko-app/ate-env-guest"
	// ownFolder holds the mounts that are the device's own, and filledMarker.
	ownFolder = "/ax"
)

// template has nothing of the task's environment, so the cluster's database never holds a secret.
func (b *Backend) template(ref *wire.Ref, spec sandbox.Spec) (*wire.Template, error) {
	switch {
	case !pinned(spec.Image):
		return nil, fmt.Errorf("the image %q must be pinned for Substrate, as NAME@sha256:DIGEST", spec.Image)
	case spec.Limits.Processes > 0:
		return nil, errors.New("a Substrate actor cannot have a limit on processes")
	case spec.Unconfined || spec.InPlace || spec.Egress != nil || len(spec.ReadOnly) > 0:
		return nil, errors.New("a Substrate actor cannot be given what only a local sandbox has")
	}
	container := &wire.Container{
		Name: "task", Image: spec.Image, Command: []string{guestProgram},
		WakeupProbe: &wire.Probe{HttpGet: &wire.Probe_Get{Path: "/readyz", Port: 80}, TimeoutSeconds: 60},
		Mounts:      []*wire.Container_Mount{{Name: "guest", Path: guestMount}},
	}
	size := &wire.Size{MilliCpu: cmp.Or(int64(spec.Limits.CPU*1000+0.5), defaultMilliCPU), MemoryBytes: cmp.Or(spec.Limits.Memory, defaultMemory)}
	t := &wire.Template{
		Metadata: ref, Containers: []*wire.Container{container}, Resources: &wire.Template_Resources{Limits: size},
		Volumes:   []*wire.Volume{{Name: "guest", Image: &wire.Volume_Image{Reference: b.settings.GuestImage}}},
		Snapshots: &wire.Snapshots{Fidelity: wire.Snapshots_VOLUMES, Golden: &wire.Snapshots_Golden{Mode: wire.Snapshots_DISABLED}},
	}
	durable := []string{sandbox.Workspace, ownFolder}
	for _, m := range spec.Mounts {
		if !strings.HasPrefix(m.Target, ownFolder+"/") {
			durable = append(durable, m.Target)
		}
	}
	for i, folder := range durable {
		name := "folder-" + strconv.Itoa(i)
		t.Volumes = append(t.Volumes, &wire.Volume{Name: name, DurableDir: &emptypb.Empty{}})
		container.Mounts = append(container.Mounts, &wire.Container_Mount{Name: name, Path: folder})
	}
	if labels := b.settings.WorkerSelector; len(labels) > 0 {
		t.WorkerSelector = &wire.Template_Selector{MatchLabels: labels}
	}
	return t, nil
}

// egressRules gives each name and port one rule, as Substrate requires: plain HTTP on port 80, and TLS on any other.
func egressRules(hosts []string) (rules []*wire.EgressRule, err error) {
	type destination struct {
		name string
		port uint16
	}
	seen := map[destination]bool{}
	add := func(name string, port uint16) {
		if seen[destination{name, port}] {
			return
		}
		seen[destination{name, port}] = true
		to := &wire.Destinations{Hostnames: []string{name}, Ports: &wire.Ports{Numbers: []int32{int32(port)}}}
		if port == 0 {
			to.Ports = &wire.Ports{All: &emptypb.Empty{}}
		}
		if port == 80 {
			rules = append(rules, &wire.EgressRule{Http: to})
		} else {
			rules = append(rules, &wire.EgressRule{TlsPassthrough: to})
		}
	}
	parsed, err := egress.ParseRules(hosts)
	for i, r := range parsed {
		if r.Name == "" {
			return nil, fmt.Errorf("egress: Substrate allows hosts only by name, so it cannot allow %s", hosts[i])
		}
		add(r.Name, r.Port)
		if r.Port == 0 {
			add(r.Name, 80)
		}
	}
	return rules, err
}
