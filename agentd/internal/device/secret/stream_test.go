package secret

import (
	"io"
	"net"
	"testing"
)

func TestAConnectionEndsBeforeASecretAndIsNotHeldUpByItsStart(t *testing.T) {
	server, from := net.Pipe()
	client, to := io.Pipe()
	defer server.Close()
	stopped := make(chan string, 1)
	go func() {
		defer to.Close()
		stopped <- matcherOf("a-token-in-a-stream").CopyUntilSecret(to, from)
	}()
	const answer = "this ends as the secret starts: a-to"
	send := func(text string) { _, _ = io.WriteString(server, text) }
	go send(answer)
	got := make([]byte, len(answer))
	if _, err := io.ReadFull(client, got); err != nil || string(got) != answer {
		t.Fatalf("got %q, %v", got, err)
	}
	go send("ken-in-a-stream, and more")
	if rest, _ := io.ReadAll(client); len(rest) > 0 || <-stopped == "" {
		t.Errorf("%q passed, or no secret was named", rest)
	}
}
