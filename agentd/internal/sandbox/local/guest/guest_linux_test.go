package guest_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// Every package that is slow to initialise depends on os. These tests are in a
// package of their own, or their imports would be the guest's.
func TestGuestStartsBeforePackageOS(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(guest.Env(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(trace), "init syscall ") || strings.Contains(string(trace), "init os ") {
		t.Errorf("%v\n%s", err, trace)
	}
}

func TestAMessageSurvivesShortReadsAndWrites(t *testing.T) {
	var wire []byte
	sent := guest.Message{Op: guest.Run, ID: 1 << 20, Command: guest.Command{Argv: []string{"", "é\n"}}, Steps: []guest.Step{{Kind: guest.Bind, Flags: 0x1ffff, Path: "/a"}}}
	if err := guest.Send(&sent, func(data, _ []byte) (int, error) { wire = append(wire, data[0]); return 1, nil }); err != nil {
		t.Fatal(err)
	}
	recvmsg := func(data, _ []byte) (n, _ int, _ error) {
		n = copy(data[:1], wire)
		wire = wire[n:]
		return n, 0, nil
	}
	got, err := guest.Receive(recvmsg)
	if err != nil || got.ID != sent.ID || got.Command.Argv[1] != "é\n" || got.Steps[0] != sent.Steps[0] {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := guest.Receive(recvmsg); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("at the end, got %v", err)
	}
}
