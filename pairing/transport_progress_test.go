package pairing

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const testTick = 50 * time.Millisecond

// watchedServer serves handler, and answers the question of progress with what progress returns.
func watchedServer(t *testing.T, progress func() string, handler http.HandlerFunc) (string, *http.Client) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == HealthPath {
			w.Header().Set(ProgressHeader, progress())
			return
		}
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	transport := NewWatched("")
	transport.tick = testTick
	return server.URL + "/api/x", clientOn(transport)
}

func stuck() string { return "1" }

func fetch(client *http.Client, url string) (string, error) {
	resp, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return string(data), err
}

func TestRequestThatStallsIsAbandoned(t *testing.T) {
	url, client := watchedServer(t, stuck, func(w http.ResponseWriter, r *http.Request) {
		if start := r.URL.RawQuery; start != "" {
			_, _ = io.WriteString(w, start)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	})
	for _, start := range []string{"", "half"} {
		if got, err := fetch(client, url+"?"+start); got != start || !errors.Is(err, ErrStalled) {
			t.Errorf("got %q, %v; want %q and a stall", got, err, start)
		}
	}
}

func TestSilentRequestLastsWhileTheGatewayReportsProgress(t *testing.T) {
	var asked atomic.Int32
	enough := make(chan struct{})
	url, client := watchedServer(t, func() string {
		n := asked.Add(1)
		if n == 2*stallAfter {
			close(enough)
		}
		return strconv.Itoa(int(n))
	}, func(w http.ResponseWriter, _ *http.Request) {
		<-enough
		_, _ = io.WriteString(w, "planned")
	})
	if got, err := fetch(client, url); got != "planned" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

type slowReader struct{ io.Reader }

func (r slowReader) Read(p []byte) (int, error) {
	time.Sleep(2 * stallAfter * testTick)
	return r.Reader.Read(p)
}

func TestSlowCallerIsNoStall(t *testing.T) {
	url, client := watchedServer(t, stuck, func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		_, _ = w.Write(data)
	})
	resp, err := client.Post(url, "", slowReader{strings.NewReader("echo")})
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if got, err := io.ReadAll(slowReader{resp.Body}); string(got) != "echo" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUploadIsRefusedBeforeItIsSent(t *testing.T) {
	url, client := watchedServer(t, stuck, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) })
	body := bytes.NewReader(make([]byte, 32<<20))
	resp, err := client.Post(url, "", body)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if sent := body.Size() - int64(body.Len()); resp.StatusCode != http.StatusRequestEntityTooLarge || sent > 0 {
		t.Errorf("got %s after %d bytes", resp.Status, sent)
	}
}

func TestFailoverPassesAFrozenNodeAndForgetsOneThatHasLeft(t *testing.T) {
	frozen := httptest.NewUnstartedServer(nil) // it listens, and accepts nothing
	defer frozen.Close()
	first := "http://" + frozen.Listener.Addr().String()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(NodesHeader, "http://"+r.Host)
		_, _ = io.WriteString(w, r.URL.EscapedPath())
	}))
	defer other.Close()
	f, err := NewFailover(first, "", first+","+other.URL)
	if err != nil {
		t.Fatal(err)
	}
	var learned string
	f.Learned = func(nodes string) { learned = f.Address() + " " + nodes }
	if got, err := fetch(f.Client(), first+"/api/a%2Fb"); got != "/api/a%2Fb" || err != nil || learned != other.URL+" "+other.URL {
		t.Errorf("got %q, %v, and learned %q", got, err, learned)
	}
}
