//go:build linux || darwin

package local

import (
	"io"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// BenchmarkTask does what a device does for each task. Its cpu-ms/op counts this
// process and all below it, but not the kernel's threads that take namespaces apart.
func BenchmarkTask(b *testing.B) {
	for _, kind := range []string{"confined", "rationed", "unconfined"} {
		for _, shape := range []string{"chain", "fan-out"} {
			b.Run(kind+"/"+shape, func(b *testing.B) {
				backend := newBackend(b, Options{Spares: 2, Ration: kind == "rationed"})
				spec := sandbox.Spec{
					Workspace:  b.TempDir(),
					Mounts:     []sandbox.Mount{{Source: b.TempDir(), Target: "/run/ax", Writable: true}},
					Unconfined: kind == "unconfined",
				}
				task := func() {
					s, err := backend.Open(b.Context(), spec)
					must(b, err)
					runTrue(b, s)
					must(b, s.Close())
				}
				backend.Level()
				before := cpuMilliseconds()
				b.ResetTimer()
				if shape == "chain" {
					for range b.N {
						task()
					}
				} else {
					b.SetParallelism(2)
					b.RunParallel(func(pb *testing.PB) {
						for pb.Next() {
							task()
						}
					})
				}
				must(b, backend.Close())
				b.ReportMetric((cpuMilliseconds()-before)/float64(b.N), "cpu-ms/op")
			})
		}
	}
}

// BenchmarkCommand is an agent's shell call, in a sandbox that is already open.
func BenchmarkCommand(b *testing.B) {
	s, err := newBackend(b, Options{}).Open(b.Context(), sandbox.Spec{
		Workspace: tree(b, ".git/config", ".git/hooks/x"), InPlace: true, ReadOnly: []string{".git/config", ".git/hooks", ".ax"},
	})
	must(b, err)
	for b.Loop() {
		runTrue(b, s)
	}
}

// BenchmarkFirstCommand is what a program that runs one command pays in all.
func BenchmarkFirstCommand(b *testing.B) {
	state, workspace := b.TempDir(), b.TempDir()
	for b.Loop() {
		backend := newBackend(b, Options{StateDir: state})
		s, err := backend.Open(b.Context(), sandbox.Spec{Workspace: workspace, InPlace: true, UserCaches: true})
		must(b, err)
		runTrue(b, s)
		must(b, backend.Close())
	}
}

func runTrue(b *testing.B, s sandbox.Sandbox) {
	exit, err := s.Run(b.Context(), sandbox.Command{Argv: []string{"sh", "-ec", "true"}, Stdout: io.Discard})
	if err != nil || exit.Code != 0 {
		b.Fatal(exit, err)
	}
}

func cpuMilliseconds() (total float64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		total += float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	return total
}
