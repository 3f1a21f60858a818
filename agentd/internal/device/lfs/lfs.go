// Package lfs is a client of Git LFS's batch API, with its basic transfers.
package lfs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto/progress"
	"github.com/axcrew/axcrew/proto/sleep"
)

// Operation is the way that content goes.
type Operation string

// The operations.
const (
	Download Operation = "download"
	Upload   Operation = "upload"
)

const (
	mediaType = "application/vnd.git-lfs+json"
	// batchSize is as many objects as every server takes in a request, and transfers how many move at once.
	batchSize, transfers = 100, 4
	maxReplyBytes        = 8 << 20
	// A request that fails for what may be a passing reason is made this often.
	tries = 3
)

// Action is an address with the headers that open it.
type Action struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

// Server is one repository's.
type Server struct {
	Action
	Client *http.Client
}

type object struct {
	commits.Pointer
	Actions map[Operation]Action      `json:"actions"`
	Error   *struct{ Message string } `json:"error"`
}

// Move downloads content into a store, or uploads from it what the server lacks.
func (s Server) Move(ctx context.Context, op Operation, store commits.Store, pointers []commits.Pointer) error {
	move := map[Operation]func(context.Context, commits.Store, object) error{Download: s.download, Upload: s.upload}[op]
	for batch := range slices.Chunk(pointers, batchSize) {
		objects, err := s.batch(ctx, op, batch)
		if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(transfers)
		for _, o := range objects {
			group.Go(func() error {
				if err := retry(ctx, func() error { return move(ctx, store, o) }); err != nil {
					return fmt.Errorf("the object %.12s: %w", o.OID, err)
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// batch returns the server's answer for each of the pointers.
func (s Server) batch(ctx context.Context, op Operation, pointers []commits.Pointer) (objects []object, err error) {
	request := struct {
		Operation Operation         `json:"operation"`
		Transfers []string          `json:"transfers"`
		Objects   []commits.Pointer `json:"objects"`
	}{op, []string{"basic"}, pointers}
	var reply struct{ Objects []object }
	err = retry(ctx, func() error {
		return s.post(ctx, Action{strings.TrimRight(s.Href, "/") + "/objects/batch", s.Header}, request, func(resp *http.Response) error {
			return json.NewDecoder(io.LimitReader(resp.Body, maxReplyBytes)).Decode(&reply)
		})
	})
	if err != nil {
		return nil, err
	}
	for _, p := range pointers {
		i := slices.IndexFunc(reply.Objects, func(o object) bool { return o.OID == p.OID })
		switch {
		case i < 0 && op == Upload: // some servers leave out what they have
		case i < 0:
			return nil, fmt.Errorf("the server says nothing of the object %.12s", p.OID)
		case reply.Objects[i].Error != nil:
			return nil, fmt.Errorf("the object %.12s: %.200s", p.OID, reply.Objects[i].Error.Message)
		default:
			objects = append(objects, object{Pointer: p, Actions: reply.Objects[i].Actions})
		}
	}
	return objects, nil
}

func (s Server) download(ctx context.Context, store commits.Store, o object) error {
	req, err := o.Actions[Download].request(ctx, http.MethodGet, nil)
	if err != nil {
		return err
	}
	return s.do(req, func(resp *http.Response) error {
		body := progress.Reader(ctx, resp.Body, o.Size)
		defer body.Close()
		return store.Copy(o.Pointer, body)
	})
}

func (s Server) upload(ctx context.Context, store commits.Store, o object) error {
	action, wanted := o.Actions[Upload]
	if !wanted {
		return nil
	}
	if !store.Has(o.Pointer) {
		return refusal{errors.New("neither the server nor the run has its content. Push that with `git lfs push` first")}
	}
	file, err := store.Open(o.Pointer)
	if err != nil {
		return err
	}
	defer file.Close()
	req, err := action.request(ctx, http.MethodPut, file)
	if err != nil {
		return err
	}
	req.ContentLength = o.Size
	req.GetBody = func() (io.ReadCloser, error) {
		return progress.Reader(ctx, io.NewSectionReader(file, 0, o.Size), o.Size), nil
	}
	req.Body, _ = req.GetBody()
	req.Header.Set("Content-Type", cmp.Or(req.Header.Get("Content-Type"), "application/octet-stream"))
	if err := s.do(req, nil); err != nil {
		return err
	}
	if verify, asked := o.Actions["verify"]; asked {
		return s.post(ctx, verify, o.Pointer, nil)
	}
	return nil
}

func (a Action) request(ctx context.Context, method string, body io.Reader) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, a.Href, body)
	if err != nil || a.Href == "" {
		return nil, refusal{errors.New("the server gave no address for it")}
	}
	req.Header.Set("User-Agent", "git-lfs (ax)")
	for name, value := range a.Header {
		req.Header.Set(name, value)
	}
	return req, nil
}

func (s Server) post(ctx context.Context, to Action, message any, read func(*http.Response) error) error {
	body, _ := json.Marshal(message)
	req, err := to.request(ctx, http.MethodPost, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Accept", mediaType)
	req.Header.Set("Content-Type", mediaType)
	return s.do(req, read)
}

// do has read, if it is set, take a reply that is a success.
func (s Server) do(req *http.Request, read func(*http.Response) error) error {
	resp, err := s.Client.Do(req)
	if failure, named := errors.AsType[*url.Error](err); named {
		return failure.Err // the address may hold a signature
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		if read == nil {
			return nil
		}
		return read(resp)
	}
	var reply struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(resp.Body, maxReplyBytes)).Decode(&reply)
	err = errors.New(strings.TrimSpace(fmt.Sprintf("%s answered %s. %.200s", req.URL.Host, resp.Status, reply.Message)))
	if resp.StatusCode < http.StatusInternalServerError && resp.StatusCode != http.StatusTooManyRequests {
		return refusal{err}
	}
	return err
}

// refusal is an error that another try would meet too.
type refusal struct{ error }

func retry(ctx context.Context, try func() error) error {
	for n := 1; ; n++ {
		err := try()
		if _, refused := errors.AsType[refusal](err); err == nil || refused || n == tries {
			return err
		}
		if !sleep.For(ctx, time.Duration(n)*time.Second) {
			return err
		}
	}
}

// Dial makes a connection that fails once nothing has passed on it for five minutes.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return patient{conn}, nil
}

type patient struct{ net.Conn }

func (c patient) extend() { _ = c.SetDeadline(time.Now().Add(5 * time.Minute)) }

func (c patient) Read(p []byte) (int, error) {
	c.extend()
	return c.Conn.Read(p)
}

func (c patient) Write(p []byte) (int, error) {
	c.extend()
	return c.Conn.Write(p)
}
