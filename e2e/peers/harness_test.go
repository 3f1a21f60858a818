//go:build linux

package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// TestMain moves into a network that has only loopback, so that no peer calls home and every
// port is free. It also becomes an ordinary user there, since PostgreSQL refuses root.
func TestMain(m *testing.M) {
	const marker = "PEERS_ISOLATED"
	if os.Getenv(marker) != "" {
		os.Exit(m.Run())
	}
	const script = `exec unshare --map-root-user --net sh -c 'ip link set lo up && exec unshare --map-user=1000 --map-group=1000 "$@"' sh "$@"`
	log.Fatal(syscall.Exec("/bin/sh", append([]string{"sh", "-c", script, "sh"}, os.Args...), append(os.Environ(), marker+"=1")))
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func equal[T comparable](b *testing.B, what string, got, want T) {
	b.Helper()
	if got != want {
		b.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// installed returns the path of a program that `task bench:peers` installs.
func installed(b *testing.B, pattern string) string {
	found, _ := filepath.Glob(filepath.Join("node_modules", pattern))
	equal(b, "programs at "+pattern, len(found), 1)
	path, err := filepath.Abs(found[0])
	must(b, err)
	return path
}

func run(b *testing.B, cmd *exec.Cmd) {
	b.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// serve runs a server until the benchmark ends, and returns once ready succeeds.
func serve(b *testing.B, ready func() error, program string, args ...string) {
	var said bytes.Buffer
	cmd := exec.Command(installed(b, ".servers/bin/"+program), args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &said, &said, []string{"HOME=" + b.TempDir(), "GOGC=400"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGINT}
	must(b, cmd.Start())
	b.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if _ = cmd.Wait(); b.Failed() {
			b.Logf("%s said:\n%.4000s", program, &said)
		}
	})
	for deadline := time.Now().Add(time.Minute); ready() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			must(b, ready())
			return
		}
	}
}

// A shape is n tasks, each after the last or all at once.
type shape struct {
	chain bool
	n     int
}

// A job is what each task does. It counts the times that it succeeds.
type job struct{ done atomic.Int64 }

func (j *job) do() error {
	if err := exec.Command("/bin/true").Run(); err != nil {
		return err
	}
	j.done.Add(1)
	return nil
}

// timeShapes times a chain and a fan-out, each on a peer that start has newly started.
// The function that start returns submits the shape, and waits for its last result.
func timeShapes(b *testing.B, chain, fanOut int, start func(*testing.B, shape, *job) func()) {
	for _, s := range []shape{{true, chain}, {false, fanOut}} {
		b.Run(s.String(), func(b *testing.B) {
			j := &job{}
			s.time(b, start(b, s, j))
			equal(b, "jobs done", int(j.done.Load()), b.N*s.n)
		})
	}
}

func (s shape) String() string {
	if s.chain {
		return fmt.Sprint("chain/", s.n)
	}
	return fmt.Sprint("fan-out/", s.n)
}

// time reports in the units of e2e/bench.
func (s shape) time(b *testing.B, work func()) {
	for b.Loop() {
		work()
	}
	if each := b.Elapsed().Seconds() / float64(b.N*s.n); s.chain {
		b.ReportMetric(each*1000, "ms/hop")
	} else {
		b.ReportMetric(1/each, "tasks/s")
	}
}

// BenchmarkFloor starts /bin/true on every core, with no scheduler at all.
func BenchmarkFloor(b *testing.B) {
	const each = 2000
	workers, j := 2*runtime.NumCPU(), job{}
	shape{n: workers * each}.time(b, func() {
		var all sync.WaitGroup
		for range workers {
			all.Go(func() {
				for range each {
					_ = j.do() // counted below
				}
			})
		}
		all.Wait()
	})
	equal(b, "jobs done", int(j.done.Load()), b.N*workers*each)
}
