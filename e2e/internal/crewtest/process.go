package crewtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Machine is a user's home on some computer, as far as the programs can tell.
type Machine struct {
	Home string
	// Dir is where commands start.
	Dir string
	Env []string
	// Via is put before every command, to run it as another user or in another network.
	Via []string
	t   testing.TB
}

// NewMachine returns a machine with an empty home.
func NewMachine(t testing.TB) *Machine {
	dependOnSources()
	home := t.TempDir()
	return &Machine{t: t, Home: home, Dir: home, Env: []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=halt_on_error=1 atexit_sleep_ms=0",
		"DBUS_SYSTEM_BUS_ADDRESS=unix:path=" + filepath.Join(home, "no-bus"), // so that no test keeps the real machine awake
	}}
}

// Write creates a file under the home, and returns its path.
func (m *Machine) Write(name, content string) string {
	m.t.Helper()
	path := filepath.Join(m.Home, name)
	Must(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(m.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Process is a running program. The test's end stops it.
type Process struct {
	Stdout, Stderr Output
	t              testing.TB
	cmd            *exec.Cmd
	exited         chan struct{}
}

// Start starts axcrew or ax.
func (m *Machine) Start(program string, args ...string) *Process {
	m.t.Helper()
	return m.StartWithInput("", program, args...)
}

// StartWithInput is [Machine.Start] with text on standard input.
func (m *Machine) StartWithInput(stdin, program string, args ...string) *Process {
	m.t.Helper()
	return m.start(stdin, Program(program), args...)
}

// StartInstalled starts a program that is not one of ours.
func (m *Machine) StartInstalled(program string, args ...string) *Process {
	m.t.Helper()
	return m.start("", program, args...)
}

// StartShell starts a script in sh, with both programs on its PATH. The first command that fails ends it.
func (m *Machine) StartShell(stdin, script string) *Process {
	m.t.Helper()
	return m.start(stdin, "sh", "-ec", `PATH=$1:$PATH; `+script, "sh", bin)
}

func (m *Machine) start(stdin, program string, args ...string) *Process {
	m.t.Helper()
	return m.startWired(func(p *Process) {
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(stdin), &p.Stdout, &p.Stderr
	}, program, args...)
}

// startWired has wire give the process its streams.
func (m *Machine) startWired(wire func(*Process), program string, args ...string) *Process {
	m.t.Helper()
	argv := slices.Concat(m.Via, []string{program}, args)
	p := &Process{t: m.t, cmd: exec.Command(argv[0], argv[1:]...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.WaitDelay = m.Dir, m.Env, time.Second
	wire(p)
	Must(m.t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait()
	}()
	m.t.Cleanup(func() {
		p.Signal(os.Interrupt)
		select {
		case <-p.exited:
		case <-time.After(15 * time.Second):
			p.Kill()
		}
		if strings.Contains(p.Stderr.String(), "DATA RACE") {
			m.t.Fail()
		}
		if m.t.Failed() {
			m.t.Logf("%s %.200s:\n%.6000s", filepath.Base(program), strings.Join(args, " "), p.Stderr.String())
		}
	})
	return p
}

// Run runs a command that must succeed, and returns its standard output without the last line end.
func (m *Machine) Run(program string, args ...string) string {
	m.t.Helper()
	p := m.Start(program, args...)
	p.Expect(0)
	return strings.TrimSuffix(p.Stdout.String(), "\n")
}

// Pid returns the process's ID.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal signals the process, unless it has ended.
func (p *Process) Signal(s os.Signal) { _ = p.cmd.Process.Signal(s) }

// Kill ends the process without warning.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Wait returns the process's exit code.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Timeout):
		p.t.Fatalf("%.200s did not end", p.cmd)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Expect waits for the process to end with a code, having said certain things on standard error.
func (p *Process) Expect(code int, said ...string) {
	p.t.Helper()
	if got := p.Wait(); got != code {
		p.t.Fatalf("%.200s exited with %d, want %d", p.cmd, got, code)
	}
	Contains(p.t, p.Stderr.String(), said...)
}

// AwaitSaid waits until the process has written one of the texts to standard output or error.
func (p *Process) AwaitSaid(anyOf ...string) {
	p.t.Helper()
	for deadline, over := time.After(Timeout), false; ; {
		out, err := p.Stdout.grown(), p.Stderr.grown()
		if slices.ContainsFunc(anyOf, func(text string) bool {
			return strings.Contains(p.Stdout.String(), text) || strings.Contains(p.Stderr.String(), text)
		}) {
			return
		}
		if over {
			p.t.Fatalf("%.200s did not say %q", p.cmd, anyOf)
		}
		select {
		case <-out:
		case <-err:
		case <-p.exited:
			over = true
		case <-deadline:
			over = true
		}
	}
}

// Output collects what a process writes.
type Output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
	more   chan struct{}
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.more != nil {
		close(o.more)
		o.more = nil
	}
	return o.buffer.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// grown returns a channel that is closed at the next write.
func (o *Output) grown() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.more == nil {
		o.more = make(chan struct{})
	}
	return o.more
}
