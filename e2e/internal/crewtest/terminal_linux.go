package crewtest

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Terminal is a process on a pseudo-terminal. All that it shows is in its Stderr.
type Terminal struct {
	*Process
	keyboard *os.File
	// seen is how much of the screen [Terminal.Await] has gone past.
	seen int
}

// StartOnTerminal is [Machine.Start] on a terminal of 120 columns.
func (m *Machine) StartOnTerminal(program string, args ...string) *Terminal {
	m.t.Helper()
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	Must(m.t, err)
	Must(m.t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	Must(m.t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: 120}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	Must(m.t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	Must(m.t, err)
	defer tty.Close()

	t := &Terminal{keyboard: os.NewFile(uintptr(fd), "terminal")}
	m.t.Cleanup(t.HangUp)
	t.Process = m.startWired(func(p *Process) {
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = tty, tty, tty
		p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	}, Program(program), args...)
	go func() { _, _ = io.Copy(&t.Stderr, t.keyboard) }()
	return t
}

// Await waits until each text has shown, after all that was awaited before.
func (t *Terminal) Await(texts ...string) {
	t.t.Helper()
	for deadline := time.After(Timeout); len(texts) > 0; {
		more := t.Stderr.grown()
		if at := strings.Index(t.Stderr.String()[t.seen:], texts[0]); at >= 0 {
			t.seen, texts = t.seen+at+len(texts[0]), texts[1:]
			continue
		}
		select {
		case <-more:
		case <-deadline:
			t.t.Fatalf("the terminal did not show %q in:\n%q", texts[0], t.Stderr.String()[t.seen:])
		}
	}
}

// Answer waits for a prompt, and then types a line.
func (t *Terminal) Answer(prompt, line string) {
	t.t.Helper()
	t.Await(prompt)
	_, err := t.keyboard.WriteString(line + "\r")
	Must(t.t, err)
}

// HangUp closes the terminal, as closing its window does.
func (t *Terminal) HangUp() { _ = t.keyboard.Close() }
