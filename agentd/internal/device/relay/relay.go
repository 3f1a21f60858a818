// Package relay passes an outside agent's model requests on to their provider. It adds the key, which
// so stays out of the sandbox, counts what each request costs, and refuses those that are past a budget.
package relay

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// Path is where a relay answers. It stands for the provider's base URL, less the version where the API's clients add that.
const Path = "/model"

const (
	// maxMessage bounds a request, a reply that is not streamed, and a line of one that is.
	maxMessage = 64 << 20
	// maxRequests bounds those that are held in memory at once. Others wait.
	maxRequests = 16
)

// Options say where a relay leads, and what it may spend.
type Options struct {
	Endpoint config.Endpoint
	// Price returns that of one of the provider's models, or zero.
	Price  func(name string) model.Price
	Budget proto.Budget
	// Spent has gone from the budget already.
	Spent acp.Spend
	// Counted hears the total after each reply, one call at a time.
	Counted func(acp.Spend)
	// Stop hears, before the agent does, why it cannot go on: an [agent.LimitError], a model without a price, or a key that is refused.
	Stop func(error)
	// Failed hears of any other request for a reply that has got none. Agents try those again, often in silence.
	Failed func(error)
}

// A Relay is an [http.Handler] for one run of one agent.
type Relay struct {
	// Pass is what the agent sends in place of the key. It is good for nothing else.
	Pass string

	options  Options
	root     *url.URL
	protocol protocol
	meter    meter
	slots    chan struct{}

	ctx    context.Context
	cancel context.CancelFunc
	// serving is held for reading by each request.
	serving sync.RWMutex
}

// New returns a relay, which must be closed.
func New(o Options) (*Relay, error) {
	if err := Check(o.Endpoint); err != nil {
		return nil, err
	}
	r := &Relay{Pass: "ax-" + rand.Text(), options: o, protocol: protocols[o.Endpoint.API], slots: make(chan struct{}, maxRequests)}
	var err error
	if r.root, err = r.protocol.root(o.Endpoint.BaseURL); err != nil {
		return nil, err
	}
	r.meter = meter{Options: o, underway: map[*bill]bool{}}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r, nil
}

// Close ends the requests that are under way, and returns once they have been counted.
func (r *Relay) Close() {
	r.cancel()
	r.serving.Lock()
	defer r.serving.Unlock()
}

func (r *Relay) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	r.serving.RLock()
	defer r.serving.RUnlock()
	path := strings.TrimPrefix(in.URL.Path, Path)
	billed, known := r.protocol.route(in.Method + " " + path)
	if !known {
		refuse(w, http.StatusNotFound, "ax passes on only requests for a model's reply")
		return
	} else if !r.hasPass(in) || r.ctx.Err() != nil {
		refuse(w, http.StatusUnauthorized, "this is not the key that ax gave the agent")
		return
	}
	ctx, cancel := context.WithCancel(in.Context())
	defer cancel()
	defer r.untilClosed(w, cancel)()
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, in.Body, maxMessage))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, err.Error())
		return
	}
	if body, err = passable(in.Method, body); err != nil {
		r.options.Failed(err)
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	b := new(bill)
	if billed {
		name, err := modelOf(path, body)
		if err != nil {
			refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		if b, err = r.meter.admit(name, len(body)); err != nil {
			refuse(w, http.StatusPaymentRequired, err.Error())
			return
		}
		defer r.meter.settle(b)
	}
	if !r.exchange(w, r.outgoing(ctx, in, path, body), b) {
		panic(http.ErrAbortHandler) // so that the agent does not take a part for the whole
	}
}

// passable returns what may be sent on of a request's body.
func passable(method string, body []byte) ([]byte, error) {
	if method == http.MethodGet {
		return nil, nil
	}
	body = withoutHostedTools(body)
	return body, checkContained(body)
}

// untilClosed replaces the server's deadlines, which a model would outlast, by the relay's end.
func (r *Relay) untilClosed(w http.ResponseWriter, cancel func()) (release func()) {
	conn := http.NewResponseController(w)
	limit := func(t time.Time) { _, _ = conn.SetReadDeadline(t), conn.SetWriteDeadline(t) }
	limit(time.Time{})
	ended := make(chan struct{})
	stop := context.AfterFunc(r.ctx, func() {
		defer close(ended)
		cancel()
		limit(time.Now())
	})
	return func() {
		if !stop() {
			<-ended
		}
	}
}

var keyHeaders = []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key"}

func (r *Relay) hasPass(in *http.Request) bool {
	return slices.ContainsFunc(keyHeaders, func(name string) bool {
		return subtle.ConstantTimeCompare([]byte(strings.TrimPrefix(in.Header.Get(name), "Bearer ")), []byte(r.Pass)) == 1
	})
}

// ownHeaders are about one connection, or about the account. Without Accept-Encoding, replies arrive in a form that can be counted.
var ownHeaders = strings.Fields(`Accept-Encoding Connection Content-Length Cookie Expect Keep-Alive Location Proxy-Authorization
	Proxy-Connection Set-Cookie Te Trailer Transfer-Encoding Upgrade Openai-Organization Openai-Project X-Goog-User-Project`)

func copyHeaders(to, from http.Header) {
	for name, values := range from {
		if !slices.Contains(ownHeaders, name) && !slices.Contains(keyHeaders, name) {
			to[name] = values
		}
	}
}

func (r *Relay) outgoing(ctx context.Context, in *http.Request, path string, body []byte) *http.Request {
	address, query := r.root.JoinPath(path), r.root.Query()
	for _, name := range []string{"alt", "beta"} {
		if in.URL.Query().Has(name) {
			query.Set(name, in.URL.Query().Get(name))
		}
	}
	address.RawQuery = query.Encode()
	out, _ := http.NewRequestWithContext(ctx, in.Method, address.String(), bytes.NewReader(body)) // the route has vouched for both
	copyHeaders(out.Header, in.Header)
	out.Header.Set("Content-Type", "application/json") // so that it is read as it was checked
	if r.options.Endpoint.Key != "" {
		out.Header.Set(r.protocol.keyHeader, r.protocol.keyPrefix+r.options.Endpoint.Key)
	}
	return out
}

// exchange reports false if it broke off in the middle of the reply. It follows no redirect, which would carry the key along.
func (r *Relay) exchange(w http.ResponseWriter, out *http.Request, b *bill) (whole bool) {
	res, err := http.DefaultTransport.RoundTrip(out)
	if err != nil {
		err = fmt.Errorf("%s cannot be reached: %w", r.root.Host, err)
		b.void = out.Context().Err() == nil // a provider may charge for a request that was given up
		if b.void && b.billed {
			r.options.Failed(err)
		}
		refuse(w, http.StatusBadGateway, err.Error())
		return true
	}
	defer res.Body.Close()
	b.void = res.StatusCode >= http.StatusMultipleChoices
	for _, values := range res.Header {
		for i, value := range values {
			values[i] = string(r.withoutKey([]byte(value), b.void))
		}
	}
	copyHeaders(w.Header(), res.Header)
	w.WriteHeader(res.StatusCode)
	if !b.void && strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream") {
		return r.stream(w, res.Body, b) == nil
	}
	reply, err := io.ReadAll(http.MaxBytesReader(nil, res.Body, maxMessage))
	reply = r.withoutKey(reply, b.void)
	if b.void && b.billed {
		r.tellOfRefusal(res, reply)
	}
	b.read(reply, len(reply)/bytesPerToken)
	_, _ = w.Write(reply)
	return err == nil
}

// withoutKey is for all that a provider sends, since some quote the key that they refuse, and not always with an error's status.
func (r *Relay) withoutKey(text []byte, refused bool) []byte {
	const longestWord = 19 // A local server's key is often a plain word, which a model's reply may well hold.
	if key := []byte(r.options.Endpoint.Key); (len(key) > longestWord || (refused && len(key) > 0)) && bytes.Contains(text, key) {
		return bytes.ReplaceAll(text, key, []byte("***"))
	}
	return text
}

func (r *Relay) tellOfRefusal(res *http.Response, reply []byte) {
	provider := r.options.Endpoint.Provider
	err := fmt.Errorf("%s answered %s: %.300s", provider, res.Status, bytes.Join(bytes.Fields(reply), []byte(" ")))
	if res.StatusCode == http.StatusUnauthorized {
		r.options.Stop(fmt.Errorf("%w; check the device's key for %s", err, provider))
	} else {
		r.options.Failed(err)
	}
}

// stream counts each event before the agent has it, and so before the agent's next request.
func (r *Relay) stream(w http.ResponseWriter, events io.Reader, b *bill) error {
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			b.read(data, 1)
		}
		if _, err := fmt.Fprintf(w, "%s\n", r.withoutKey(lines.Bytes(), false)); err != nil {
			return err
		}
		if len(lines.Bytes()) == 0 {
			_ = http.NewResponseController(w).Flush() // the next write reports it
		}
	}
	return lines.Err()
}

// refuse answers in the shape that the APIs' errors have in common.
func refuse(w http.ResponseWriter, status int, message string) {
	text, _ := json.Marshal(message)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":"api_error","code":%d,"message":%s}}`, status, text)
}
