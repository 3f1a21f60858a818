package wire

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

// maxStream bounds a stream that never ends. Framing makes up most of a real one.
const maxStream = 256 << 20

// watchedBody counts any byte as a sign of life, a keep-alive comment too. Its
// only error is [io.EOF], since Google's SDK would print another on the terminal.
type watchedBody struct {
	*call
	size int
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.Idle)
	defer b.watchdog.Stop()
	n, err := b.body.Read(p)
	switch b.size += n; {
	case b.size > maxStream:
		b.fail(&model.Error{Message: "the model's reply does not end"})
	case err == nil:
		return n, nil
	// A connection that is cut is an end like any other: the reply is whole, or it is not.
	case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		b.fail(Broken("the model's stream broke: %v", err))
	}
	return n, io.EOF
}

// A Framing is how a response's body is given to an SDK.
type Framing func(body io.Reader, fail func(error)) io.Reader

// Untouched gives it as it is.
func Untouched(body io.Reader, _ func(error)) io.Reader { return body }

// Events gives server-sent events in the one form that an SDK reads, with the
// given name or none. Gateways and imitators send comments, blank events and other
// names, and each SDK fails on some of those or drops the event in silence.
func Events(name string) Framing {
	head := "data: "
	if name != "" {
		head = "event: " + name + "\n" + head
	}
	return func(body io.Reader, fail func(error)) io.Reader {
		return &events{source: ssestream.NewDecoder(&http.Response{Body: io.NopCloser(body)}), head: head, fail: fail}
	}
}

type events struct {
	source  ssestream.Decoder
	head    string
	fail    func(error)
	pending bytes.Buffer
	ended   bool
}

func (e *events) Read(p []byte) (int, error) {
	for e.pending.Len() == 0 && !e.ended {
		e.ended = !e.next()
	}
	return e.pending.Read(p)
}

func (e *events) next() bool {
	if !e.source.Next() {
		if err := e.source.Err(); err != nil {
			e.fail(Broken("the model's stream broke: %v", err))
		}
		return false
	}
	switch data := bytes.TrimSpace(e.source.Event().Data); {
	case len(data) == 0:
	case bytes.HasPrefix(data, []byte("[DONE]")):
		return false
	case e.source.Event().Type == "error":
		e.fail(Failed(string(data)))
		return false
	default:
		e.pending.WriteString(e.head)
		e.pending.Write(bytes.ReplaceAll(data, []byte("\n"), []byte(" ")))
		e.pending.WriteString("\n\n")
	}
	return true
}

// Done is what a handler returns for the last event that it needs.
var Done = errors.New("done") //nolint:revive,staticcheck // no failure

// A Stream is one of OpenAI's or Anthropic's SDK.
type Stream[Event any] interface {
	Next() bool
	Current() Event
	Err() error
}

// Each hands a stream's events to handle.
func Each[Event any](stream Stream[Event], handle func(*Event) error) error {
	var e Event
	for stream.Next() {
		e = stream.Current()
		if err := handle(&e); errors.Is(err, Done) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return stream.Err()
}
