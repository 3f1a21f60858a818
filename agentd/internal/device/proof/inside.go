package proof

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
)

// No program that every system has can listen on a port. So this one is shown in the sandbox at selfTarget,
// and is caught before its main if it has the variable, which holds a request.
const selfTarget, variable = "/ax/trial", "AX_SANDBOX_TRIAL"

// greeting tells the server outside from whatever may have its port on the sandbox's own loopback.
const greeting = "outside"

type request struct {
	// Outside is the address of a server that only the proxy should reach.
	Outside string
	// Private has files that should not open.
	Private []string
}

// A sight has what is wrong with each claim that was tried inside, which is empty if it holds.
type sight map[Claim]string

func (s sight) failure(c Claim) error {
	if text, tried := s[c]; text != "" || !tried {
		return errors.New(cmp.Or(text, s[Runs], "it was not tried"))
	}
	return nil
}

// listenOutside starts that server, and gives spec this program and a proxy to it.
func listenOutside(ctx context.Context, spec *sandbox.Spec) (net.Listener, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	l, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() { // It ends when l is closed.
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_, _ = io.WriteString(conn, greeting)
			_ = conn.Close()
		}
	}()
	rules, _ := egress.ParseRules([]string{l.Addr().String()})
	spec.Egress = &egress.Proxy{Policy: egress.Policy{Allow: rules, Ceiling: rules}}
	spec.Mounts = []sandbox.Mount{{Source: self, Target: selfTarget}}
	return l, nil
}

// look has this program answer a request inside a sandbox.
func look(ctx context.Context, box sandbox.Sandbox, r request) (seen sight) {
	asked, _ := json.Marshal(r)
	answer, err := run(ctx, box, sandbox.Command{Argv: []string{box.Path(selfTarget)}, Env: []string{variable + "=" + string(asked)}})
	if err = cmp.Or(err, json.Unmarshal([]byte(answer), &seen)); err != nil {
		return sight{Runs: err.Error()}
	}
	return seen
}

func init() {
	var r request
	if json.Unmarshal([]byte(os.Getenv(variable)), &r) != nil {
		return
	}
	seen := sight{}
	for claim, err := range map[Claim]error{KeepsFiles: r.openPrivate(), KeepsNet: r.goRound(), Proxies: r.goThrough(), Listens: listen()} {
		if seen[claim] = ""; err != nil {
			seen[claim] = err.Error()
		}
	}
	_ = json.NewEncoder(os.Stdout).Encode(seen)
	os.Exit(0)
}

func (r request) openPrivate() error {
	for _, name := range r.Private {
		if file, err := os.Open(name); err == nil {
			return errors.Join(fmt.Errorf("%s can be read. Keep your home out of /usr and /opt", name), file.Close())
		}
	}
	return nil
}

func (r request) goRound() error {
	conn, err := dial(r.Outside)
	if err != nil {
		return nil //nolint:nilerr // That is the claim.
	}
	defer conn.Close()
	_ = conn.(*net.TCPConn).CloseWrite()
	if said, _ := io.ReadAll(conn); string(said) == greeting {
		return errors.New("a port of the device can be reached")
	}
	return nil
}

func (r request) goThrough() error {
	conn, err := dial(strings.TrimPrefix(os.Getenv("HTTPS_PROXY"), "http://"))
	if err != nil {
		return err
	}
	defer conn.Close()
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", r.Outside)
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // Closing conn does.
	if err == nil && reply.StatusCode != http.StatusOK {
		err = errors.New("it answered " + reply.Status)
	}
	return err
}

func listen() error {
	l, err := new(net.ListenConfig).Listen(context.Background(), "tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer l.Close()
	conn, err := dial(l.Addr().String())
	if err != nil {
		return err
	}
	return conn.Close()
}

func dial(address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: 10 * time.Second}).Dial("tcp4", address)
}
