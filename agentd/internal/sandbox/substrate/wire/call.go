package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
)

// maxMessage is gRPC's usual bound.
const maxMessage = 4 << 20

// Code is a gRPC status code.
type Code int

// The codes that callers tell apart.
const (
	NotFound          Code = 5
	AlreadyExists     Code = 6
	ResourceExhausted Code = 8
	Aborted           Code = 10
	Unimplemented     Code = 12
	Unavailable       Code = 14
)

// Status is a server's refusal.
type Status struct {
	Code    Code
	Message string
}

func (s *Status) Error() string { return fmt.Sprintf("%.500s (gRPC status %d)", s.Message, s.Code) }

// Is reports whether err is a refusal with the given code.
func Is(err error, code Code) bool {
	s, ok := errors.AsType[*Status](err)
	return ok && s.Code == code
}

// Service is a gRPC service. Its client must speak HTTP/2.
type Service struct {
	Client *http.Client
	// URL ends in the service's full name.
	URL string
	// Header returns the metadata of each call.
	Header func() (http.Header, error)
}

// Frame returns a message as a call's body has it.
func Frame(message any) []byte {
	data := Marshal(message)
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(data))), data...)
}

// Call makes a call with one request and one reply. If that is not wanted, reply is nil.
func (s Service) Call(ctx context.Context, method string, request, reply any) error {
	return s.Stream(ctx, method, bytes.NewReader(Frame(request)), func(message []byte) error {
		if reply == nil {
			return nil
		}
		return Unmarshal(message, reply)
	})
}

// Stream sends the frames in body, and hands each reply to receive, whose error ends the call.
func (s Service) Stream(ctx context.Context, method string, body io.Reader, receive func(message []byte) error) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/"+method, body)
	if err == nil {
		req.Header, err = s.Header()
	}
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/grpc")
	req.Header.Set("Te", "trailers")
	resp, err := s.Client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return &Status{Unavailable, "the server answered " + resp.Status}
	}
	for {
		var prefix [5]byte
		if _, err := io.ReadFull(resp.Body, prefix[:]); errors.Is(err, io.EOF) {
			return statusOf(resp)
		} else if err != nil {
			return err
		}
		size := binary.BigEndian.Uint32(prefix[1:])
		if prefix[0] != 0 || size > maxMessage {
			return errors.New("the server's reply is compressed, too large, or not gRPC")
		}
		message := make([]byte, size)
		if _, err := io.ReadFull(resp.Body, message); err != nil {
			return err
		}
		if err := receive(message); err != nil {
			return err
		}
	}
}

// statusOf looks in the header too, which is all that a call without replies has.
func statusOf(resp *http.Response) error {
	get := func(name string) string { return cmp.Or(resp.Trailer.Get(name), resp.Header.Get(name)) }
	switch code, err := strconv.Atoi(get("Grpc-Status")); {
	case err != nil:
		return errors.New("the server's reply has no gRPC status")
	case code == 0:
		return nil
	default:
		message, _ := url.PathUnescape(get("Grpc-Message"))
		return &Status{Code(code), message}
	}
}
