// Package client is the Go client of a gateway's HTTP API and event stream.
//
// A refusal is a [*proto.Error]. Any other failure to talk to the gateway wraps
// [ErrUnreachable]. Requests that are safe to repeat are repeated, so a client
// rides out cut connections and restarts of the gateway.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	json "github.com/go-json-experiment/json/v1" // encoding/json, but quicker to read large replies

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// ErrUnreachable means that the gateway did not answer.
var ErrUnreachable = errors.New("cannot reach the gateway")

// Client talks to one gateway. It is safe for concurrent use, once its fields are set.
type Client struct {
	// RetryFor is how long to keep trying a gateway that has answered before and
	// now does not. One that has never answered is given up on much sooner.
	RetryFor time.Duration
	// OnOutage, if set, is called once in each outage that lasts more than a moment.
	OnOutage func(error)

	url, token   string
	http         *http.Client
	pingInterval time.Duration
	answered     atomic.Bool
}

// New returns a client that keeps trying for ten minutes. It makes no request.
func New(c Credentials) (*Client, error) {
	nodes, err := pairing.NewFailover(c.URL, c.Pin, c.Nodes)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(c.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token has a space or another character that no token has. Copy it again")
	}
	nodes.Learned = func(list string) { c.remember(nodes.Address(), list) }
	return &Client{
		RetryFor: 10 * time.Minute, pingInterval: 10 * time.Second,
		url: strings.TrimRight(c.URL, "/"), token: c.Token, http: nodes.Client(),
	}, nil
}

// URL returns the gateway's address.
func (c *Client) URL() string { return c.url }

// Close releases idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

type request struct {
	method, path string
	query        url.Values
	// body is sent as it is if it is a []byte, and otherwise as JSON.
	body any
	key  string
	// repeatable is whether it does no harm if the gateway gets the request twice.
	repeatable bool
}

// call makes a request, and returns its decoded reply.
func call[T any](ctx context.Context, c *Client, r request) (T, error) {
	var reply T
	_, err := c.do(ctx, r, &reply)
	return reply, err
}

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (T, error) {
	return call[T](ctx, c, request{method: http.MethodGet, path: path, query: query, repeatable: true})
}

func (c *Client) do(ctx context.Context, r request, reply any) (status int, err error) {
	header := c.header()
	body, raw := r.body.([]byte)
	if raw {
		header.Set("Content-Type", "application/yaml")
	} else if r.body != nil {
		header.Set("Content-Type", "application/json")
		if body, err = json.Marshal(r.body); err != nil {
			return 0, err
		}
	}
	if r.key != "" {
		header.Set("Idempotency-Key", r.key)
	}
	err = c.persist(ctx, r.repeatable, func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, r.method, c.address(r.path, r.query), bytes.NewReader(body))
		if err != nil {
			return err
		}
		req.Header = header
		return c.exchange(req, func(resp *http.Response) error {
			status = resp.StatusCode
			return readReply(resp, reply)
		})
	})
	return status, err
}

// exchange sends a request once, and has read take the response unless that is a refusal.
func (c *Client) exchange(req *http.Request, read func(*http.Response) error) error {
	resp, err := c.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := pairing.ErrorFrom(resp); err != nil {
		return err
	}
	return read(resp)
}

func readReply(resp *http.Response, reply any) error {
	data, err := io.ReadAll(resp.Body)
	if err != nil || reply == nil {
		return err
	}
	if run, ok := reply.(*proto.Run); ok { // Tasks are large, and a list that grew would copy each five times.
		run.Tasks = make([]proto.Task, 0, bytes.Count(data, []byte(`"exit_code":`)))
	}
	if err := json.Unmarshal(data, reply); err != nil {
		return notAGateway(err)
	}
	return nil
}

func notAGateway(err error) error {
	return proto.Errorf(proto.CodeInternal, "the server did not answer as a gateway does: %v", err).
		WithHint("Check the gateway's address, and any proxy in front of it.")
}

func (c *Client) header() http.Header { return http.Header{"Authorization": {"Bearer " + c.token}} }

func (c *Client) address(path string, query url.Values) string {
	if len(query) == 0 {
		return c.url + path
	}
	return c.url + path + "?" + query.Encode()
}

// route fills in a path. Each name stays one segment, whatever it holds.
func route[T ~string](format string, names ...T) string {
	segments := make([]any, len(names))
	for i, name := range names {
		segments[i] = url.PathEscape(string(name))
		if strings.Trim(string(name), ".") == "" {
			segments[i] = "%20" // It names nothing, and must not lead to another route.
		}
	}
	return fmt.Sprintf(format, segments...)
}

// queryOf takes keys and values in turn, and leaves out those that are empty.
func queryOf(pairs ...string) url.Values {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return query
}
