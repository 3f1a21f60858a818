package substrate_test

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate"
	"github.com/axcrew/axcrew/agentd/substratetest"
)

var shell = sandboxtest.Shell

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, settings substrate.Settings, owner string) *substrate.Backend {
	b, err := substrate.New(settings, owner)
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

func standIn(t *testing.T) (*substratetest.Cluster, *substrate.Backend) {
	t.Parallel()
	cluster := substratetest.Start(t)
	return cluster, connect(t, cluster.Settings, "test")
}

// TestContract uses a real cluster if AX_TEST_SUBSTRATE_HOME has a config.yaml that leads to one.
func TestContract(t *testing.T) {
	image := os.Getenv("AX_TEST_SUBSTRATE_IMAGE")
	var b *substrate.Backend
	if home := os.Getenv("AX_TEST_SUBSTRATE_HOME"); home != "" {
		settings, err := config.Load(home)
		must(t, err)
		b = connect(t, settings.Substrate, "test")
	} else {
		_, b = standIn(t)
		image = substratetest.Image
	}
	sandboxtest.Run(t, func(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
		spec.Name, spec.Image = strings.ToLower(rand.Text()), image
		return b.Open(ctx, spec)
	})
}

func TestFoldersGoThereAndComeBack(t *testing.T) {
	_, b := standIn(t)
	spec := sandbox.Spec{Name: "a", Image: substratetest.Image, Workspace: t.TempDir(), Mounts: []sandbox.Mount{{Source: t.TempDir(), Target: "/src"}}}
	must(t, os.WriteFile(filepath.Join(spec.Workspace, "tool"), []byte("#!/bin/sh\necho ran"), 0o755))
	must(t, os.WriteFile(filepath.Join(spec.Mounts[0].Source, "big"), make([]byte, 12<<20), 0o644))
	box := sandboxtest.Open(t, b.Open, spec)
	box.Prints("ran", shell("./tool; rm tool; mkdir d; mv /src/big d/; ln d/big same; ln -s /etc/passwd link; mkfifo pipe"))
	must(t, box.Sandbox.(sandbox.Remote).Collect(t.Context()))
	var got []string
	for _, name := range []string{"tool", "d/big", "same", "link", "pipe"} {
		if info, err := os.Lstat(filepath.Join(spec.Workspace, name)); err == nil && (info.Size() == 12<<20 || !info.Mode().IsRegular()) {
			got = append(got, name)
		}
	}
	if strings.Join(got, " ") != "d/big same link" {
		t.Errorf("the workspace has %q", got)
	}
}

func TestPolicyComesFirstAndKeepsItsPorts(t *testing.T) {
	cluster, b := standIn(t)
	spec := sandbox.Spec{Name: "a", Image: substratetest.Image, Hosts: []string{"Example.com", "example.com:80", "*.test.dev:8443"}}
	sandboxtest.Open(t, b.Open, spec)
	if got := strings.Join(cluster.Egress(), ", "); got != "http example.com:80, tls *.test.dev:8443, tls example.com:*" {
		t.Errorf("the policy is %s", got)
	}
	cluster.RotateToken()
	cluster.Break("CreateActorEgressPolicy", codes.Internal)
	spec.Name = "b"
	if _, err := b.Open(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "has broken") || cluster.Calls("ResumeActor") != 1 {
		t.Errorf("without a policy, Open gives %v after %d resumes", err, cluster.Calls("ResumeActor"))
	}
}

func TestWhatCannotWorkIsNamed(t *testing.T) {
	cluster, b := standIn(t)
	expect := func(b *substrate.Backend, spec sandbox.Spec, want string) {
		t.Helper()
		spec.Name, spec.Workspace = "a", t.TempDir()
		if _, err := b.Open(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	fine := sandbox.Spec{Image: substratetest.Image}
	expect(b, sandbox.Spec{Image: "debian:12"}, "must be pinned")
	expect(b, sandbox.Spec{Image: fine.Image, Hosts: []string{"10.0.0.0/8"}}, "only by name")
	expect(b, sandbox.Spec{Image: fine.Image, Limits: sandbox.Limits{Processes: 9}}, "limit on processes")
	untrusting := cluster.Settings
	untrusting.CAFile = ""
	expect(connect(t, untrusting, "test"), fine, "certificate")
	cluster.Break("StreamProcessOutput", codes.Unimplemented)
	expect(b, fine, "another revision of ate-env-guest")
	cluster.Break("CreateAtespace", codes.Unimplemented)
	expect(b, fine, "another revision of Substrate")
}

func TestSweepLeavesWhatIsWantedOrAnothers(t *testing.T) {
	cluster, b := standIn(t)
	for _, name := range []string{"a", "b", "c"} {
		sandboxtest.Open(t, b.Open, sandbox.Spec{Name: name, Image: substratetest.Image})
	}
	sandboxtest.Open(t, connect(t, cluster.Settings, "other").Open, sandbox.Spec{Name: "a", Image: substratetest.Image})
	must(t, b.Sweep(t.Context(), func(name string) bool { return name == "b" }))
	if got := cluster.Census(); got != (substratetest.Census{Templates: 2, Actors: 2, Running: 2}) {
		t.Errorf("the cluster has %+v", got)
	}
}
