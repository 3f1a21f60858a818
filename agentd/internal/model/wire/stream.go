package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/axcrew/axcrew/agentd/internal/model"
)

const (
	// A local model can take minutes over a long prompt before its first byte.
	defaultIdle = 5 * time.Minute
	// maxStream bounds a stream that never ends. Framing makes up most of a real one.
	maxStream = 256 << 20
)

// A Frame is one event of a stream.
type Frame struct {
	// Name may be empty. "error" is a failure, which Data describes.
	Name string
	Data []byte
}

// A Framing splits a response into frames. Its function returns [io.EOF] at the end.
type Framing func(*http.Response) (next func() (Frame, error))

// SSE is the framing of server-sent events.
func SSE(res *http.Response) func() (Frame, error) {
	events := ssestream.NewDecoder(res)
	return func() (Frame, error) {
		if !events.Next() || bytes.HasPrefix(events.Event().Data, []byte("[DONE]")) {
			return Frame{}, cmp.Or(events.Err(), io.EOF)
		}
		return Frame{events.Event().Type, events.Event().Data}, nil
	}
}

// Done is what a handler returns for the last event that it needs.
var Done = io.EOF

// Stream posts a request, and hands each event of the answer to handle. It is
// for the caller to know whether the reply was finished when the stream ended.
func Stream[Event any](ctx context.Context, s Service, path string, request any, framing Framing, handle func(name string, e *Event) error) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	idle := cmp.Or(s.Idle, defaultIdle)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(idle, func() { cancel(Broken("the model's service was silent for %s", idle)) })
	defer watchdog.Stop()

	res, secret, err := s.send(ctx, http.MethodPost, path, body)
	if err != nil {
		return cmp.Or(context.Cause(ctx), hide(err, secret))
	}
	raw := res.Body
	defer raw.Close()
	if strings.HasPrefix(res.Header.Get("Content-Type"), "text/html") {
		return &model.Error{Message: s.BaseURL + " answered with a web page, not a stream; a base URL usually ends in /v1"}
	}
	res.Body = watchedBody{raw, watchdog, idle}
	if err := read(framing(res), handle); !errors.Is(err, io.EOF) {
		return cmp.Or(context.Cause(ctx), hide(err, secret))
	}
	// Reading to the end lets the connection be used again.
	watchdog.Reset(50 * time.Millisecond)
	_, _ = io.Copy(io.Discard, raw)
	return nil
}

func read[Event any](next func() (Frame, error), handle func(string, *Event) error) error {
	for size := 0; size <= maxStream; {
		f, err := next()
		// A connection that is cut is an end like any other: the reply is whole, or it is not.
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return io.EOF
		} else if err != nil {
			return Broken("the model's stream broke: %v", err)
		}
		if size += len(f.Data); len(bytes.TrimSpace(f.Data)) == 0 {
			continue
		}
		if f.Name == "error" {
			return Failed(ErrorText(f.Data))
		}
		var e Event
		if err := json.Unmarshal(f.Data, &e); err != nil {
			return Broken("the model's stream is malformed: %v", err)
		}
		if err := handle(f.Name, &e); err != nil {
			return err
		}
	}
	return &model.Error{Message: "the model's reply does not end"}
}

// Failed is the error for a failure that the stream itself reports.
func Failed(message string) *model.Error {
	e := Broken("the model failed in mid-reply: %s", message)
	if model.Overflowed(message) {
		e.Failure = model.Overflow
	}
	return e
}

// watchedBody counts any byte as a sign of life, a keep-alive comment too.
type watchedBody struct {
	io.ReadCloser
	watchdog *time.Timer
	idle     time.Duration
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.idle)
	defer b.watchdog.Stop()
	return b.ReadCloser.Read(p)
}
