package model

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// Failure says what can be done about an [Error].
type Failure int

const (
	// Refused is a request that would fail again.
	Refused Failure = iota
	// Transient is an overloaded service or a broken stream.
	Transient
	// Unreachable is a service that could not be connected to.
	Unreachable
	// Overflow is a request too large for the model's window.
	Overflow
)

// An Error is a failed request.
type Error struct {
	Failure Failure
	// Status is the HTTP status, or 0.
	Status int
	// RetryAfter is how long the service asked to be left alone.
	RetryAfter time.Duration
	Message    string
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Message
	}
	text := fmt.Sprintf("the model's service answered %d %s", e.Status, http.StatusText(e.Status))
	if e.Message != "" {
		text += ": " + e.Message
	}
	if e.Status == http.StatusUnauthorized {
		text += " (check the provider's key; `ax auth` says where it comes from)"
	}
	return text
}

// Unavailable reports whether another model might do what this one could not.
func (e *Error) Unavailable() bool {
	return e.Failure == Transient || e.Failure == Unreachable || (e.Status >= http.StatusUnauthorized && e.Status <= http.StatusNotFound)
}

var overflow = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)context[ _](length|window|size|limit)|(prompt|input) is too long|maximum (prompt length|number of tokens)`)
})

// Overflowed reports whether a service's message says that the request was too large. They have no common code for it.
func Overflowed(message string) bool { return overflow().MatchString(message) }

// HTTPError classifies a response that is not a success.
func HTTPError(status int, header http.Header, message string) *Error {
	e := &Error{Status: status, Message: message}
	switch {
	case status == http.StatusRequestTimeout, status == http.StatusTooEarly, status == http.StatusTooManyRequests, status >= 500:
		e.Failure = Transient
	case status == http.StatusRequestEntityTooLarge, Overflowed(message):
		e.Failure = Overflow
	}
	after := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(after, 64); err == nil {
		e.RetryAfter = time.Duration(seconds * float64(time.Second))
	} else if at, err := http.ParseTime(after); err == nil {
		e.RetryAfter = time.Until(at)
	}
	return e
}
