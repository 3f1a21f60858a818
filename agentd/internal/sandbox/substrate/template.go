package substrate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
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
func (b *Backend) template(ref wire.Ref, spec sandbox.Spec) (wire.Template, error) {
	switch {
	case !pinned(spec.Image):
		return wire.Template{}, fmt.Errorf("the image %q must be pinned for Substrate, as NAME@sha256:DIGEST", spec.Image)
	case spec.Limits.Processes > 0:
		return wire.Template{}, errors.New("a Substrate actor cannot have a limit on processes")
	case spec.Unconfined || spec.InPlace || spec.Egress != nil || len(spec.ReadOnly) > 0:
		return wire.Template{}, errors.New("a Substrate actor cannot be given what only a local sandbox has")
	}
	container := wire.Container{
		Name: "task", Image: spec.Image, Command: []string{guestProgram},
		WakeupProbe: wire.Probe{HTTPGet: wire.HTTPGet{Path: "/readyz", Port: 80}, TimeoutSeconds: 60},
		Mounts:      []wire.VolumeMount{{Name: "guest", Path: guestMount}},
	}
	t := wire.Template{
		Metadata: ref, Volumes: []wire.Volume{{Name: "guest", Image: one(b.settings.GuestImage)}},
		Snapshots: wire.SnapshotConfig{Fidelity: wire.FidelityVolumes, GoldenMode: one(wire.GoldenDisabled)},
		Limits:    one(wire.Resources{MilliCPU: cmp.Or(int64(spec.Limits.CPU*1000+0.5), defaultMilliCPU), MemoryBytes: cmp.Or(spec.Limits.Memory, defaultMemory)}),
	}
	durable := []string{sandbox.Workspace, ownFolder}
	for _, m := range spec.Mounts {
		if !strings.HasPrefix(m.Target, ownFolder+"/") {
			durable = append(durable, m.Target)
		}
	}
	for i, folder := range durable {
		name := "folder-" + strconv.Itoa(i)
		t.Volumes = append(t.Volumes, wire.Volume{Name: name, DurableDir: &wire.Empty{}})
		container.Mounts = append(container.Mounts, wire.VolumeMount{Name: name, Path: folder})
	}
	for _, key := range slices.Sorted(maps.Keys(b.settings.WorkerSelector)) {
		t.WorkerSelector.MatchLabels = append(t.WorkerSelector.MatchLabels, wire.Pair{Key: key, Value: b.settings.WorkerSelector[key]})
	}
	t.Containers = []wire.Container{container}
	return t, nil
}

// egressRules gives each name and port one rule, as Substrate requires: plain HTTP on port 80, and TLS on any other.
func egressRules(hosts []string) (rules []wire.EgressRule, err error) {
	type destination struct {
		name string
		port int
	}
	seen := map[destination]bool{}
	add := func(name string, port int) {
		if seen[destination{name, port}] {
			return
		}
		seen[destination{name, port}] = true
		to := &wire.Destinations{Hostnames: []string{name}, Ports: wire.Ports{Numbers: []int{port}}}
		if port == 0 {
			to.Ports = wire.Ports{All: &wire.Empty{}}
		}
		if port == 80 {
			rules = append(rules, wire.EgressRule{HTTP: to})
		} else {
			rules = append(rules, wire.EgressRule{TLSPassthrough: to})
		}
	}
	for _, host := range hosts {
		name, port := host, 0
		if before, after, err := net.SplitHostPort(host); err == nil {
			if port, err = strconv.Atoi(after); err != nil || port < 1 {
				return nil, fmt.Errorf("egress: %q has no valid port", host)
			}
			name = before
		}
		if _, err := netip.ParseAddr(name); err == nil || strings.Contains(name, "/") {
			return nil, fmt.Errorf("egress: Substrate allows hosts only by name, so it cannot allow %s", host)
		}
		name = strings.TrimSuffix(strings.ToLower(name), ".")
		if add(name, port); port == 0 {
			add(name, 80)
		}
	}
	return rules, nil
}
