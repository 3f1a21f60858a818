package gateway

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/pairing"
)

func sendRaw(t *testing.T, server *httptest.Server, request string) net.Conn {
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err == nil {
		_, err = io.WriteString(conn, request)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestClientThatStallsLosesItsHandler(t *testing.T) {
	ended := make(chan error)
	server := httptest.NewServer(&transfers{timeout: 50 * time.Millisecond, next: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := io.Copy(io.Discard, r.Body)
		for err == nil {
			_, err = w.Write(make([]byte, 1<<20))
		}
		ended <- err
	})})
	t.Cleanup(server.Close)
	for _, request := range []string{"PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf", "GET / HTTP/1.1\r\nHost: a\r\n\r\n"} {
		sendRaw(t, server, request)
		if err := <-ended; !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%q: %v", request, err)
		}
	}
}

func TestHandlerMayThinkForLongerThanAClientMayStall(t *testing.T) {
	const timeout = 200 * time.Millisecond
	server := httptest.NewServer(&transfers{timeout: timeout, next: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		_, _ = r.Body.Read(make([]byte, 1))
		select {
		case <-r.Context().Done():
		case <-time.After(3 * timeout):
			_, _ = w.Write(data)
		}
	})})
	defer server.Close()
	resp, err := http.Post(server.URL, "", strings.NewReader("plan"))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if got, err := io.ReadAll(resp.Body); string(got) != "plan" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestProgressStandsStillOnlyWhileTheClientIsWaitedFor(t *testing.T) {
	started, read := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(&transfers{timeout: time.Minute, next: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(started)
		_, _ = io.Copy(io.Discard, r.Body)
		close(read)
		<-r.Context().Done()
	})})
	t.Cleanup(server.Close)
	progress := func() string {
		req, _ := http.NewRequest(http.MethodGet, server.URL+pairing.HealthPath, nil)
		req.Header.Set(pairing.ProgressHeader, "mine")
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		return resp.Header.Get(pairing.ProgressHeader)
	}
	moves := func() bool {
		before := progress()
		return progress() != before
	}
	conn := sendRaw(t, server, "PUT / HTTP/1.1\r\nHost: a\r\n"+pairing.TransferHeader+": mine\r\nContent-Length: 4\r\n\r\n")
	<-started
	for deadline := time.Now().Add(30 * time.Second); moves(); {
		if time.Now().After(deadline) {
			t.Fatal("an upload that has stopped shows progress")
		}
	}
	_, _ = io.WriteString(conn, "rest")
	<-read
	if !moves() {
		t.Error("a request that is being worked on shows no progress")
	}
}
