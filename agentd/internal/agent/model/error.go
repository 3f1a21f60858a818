package model

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/proto/lazy"
)

// Failure says what can be done about an [Error].
type Failure int

const (
	// Refused is a request that would fail again.
	Refused Failure = iota
	// Transient is a broken stream, or a fault of the service's that may be this request's alone.
	Transient
	// Busy is a service that is overloaded, or that limits the rate of requests.
	Busy
	// Unreachable is a service that could not be connected to.
	Unreachable
	// Exhausted is an account that has no credit left.
	Exhausted
	// Overflow is a request too large for the model's window.
	Overflow
	// StaleReasoning is a request with saved reasoning that the service no longer takes.
	StaleReasoning
)

// statusOverloaded is Anthropic's.
const statusOverloaded = 529

// An Error is a failed request.
type Error struct {
	Failure Failure
	// Status is the HTTP status, or 0.
	Status int
	// RetryAfter is how long the service asked to be left alone.
	RetryAfter time.Duration
	// AboutEffort says that a refusal speaks of reasoning, so that the request may pass without its Effort.
	AboutEffort bool
	// Model is the name that a refused request asked for, if it asked for one.
	Model   string
	Message string
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Message
	}
	text := strings.TrimSpace(fmt.Sprintf("the model's service answered %d %s", e.Status, http.StatusText(e.Status)))
	if e.Message != "" {
		text += ": " + e.Message
	}
	switch {
	case e.Status == http.StatusUnauthorized:
		text += " (check the provider's key; `ax auth` says where it comes from)"
	case e.Status == http.StatusNotFound && e.Model != "":
		text += fmt.Sprintf(" (it may have no model %q, or its address may be wrong; see `ax doctor`)", e.Model)
	}
	return text
}

// Passing reports whether the same request may succeed later.
func (e *Error) Passing() bool {
	return e.Failure == Transient || e.Failure == Busy || e.Failure == Unreachable
}

// Unavailable reports whether another model might do what this one could not.
func (e *Error) Unavailable() bool {
	return e.Passing() || e.Failure == Exhausted || (e.Status >= http.StatusUnauthorized && e.Status <= http.StatusNotFound)
}

// Services have no common codes for these failures, so they are known by their words.
var (
	saysOverflow = wording(`context[ _](length|window|size|limit)|(prompt|input) (is )?too long|maximum (prompt length|number of tokens|allowed input length)|` +
		`exceeded model token limit|prompt exceeds max length|reduce the length of the messages|range of input length|token count of \d+ exceeds|` +
		`decoded body exceeds`)
	saysBusy      = wording(`overloaded|rate.?limit|too many (requests|tokens)|throttl|server.busy|high demand|at capacity|slow_down|temporarily unavailable`)
	saysExhausted = wording(`insufficient.(quota|balance|credit)|exceeded your current quota|credit.balance|out of budget|(usage|spend).limit|usage_not_included`)
	saysInvalid   = wording(`"(code|type)": ?"(invalid_|image_|\w+_image_|\w+_policy)`)
	saysEffort    = wording(`effort|reasoning|thinking`)
	saysStale     = wording("signature`? in `?(redacted_)?thinking|thinking`? blocks? .*cannot be modified|thought.signature|encrypted.content")
	saysDelay     = wording(`(?:(?:try again|retry) (?:in|after) |"retryDelay": ?"|"resets_in_seconds": ?)((?:[\d.]+(?:ms|h|m|s))+\b|[\d.]+(?: sec|[,}]))`)
)

func wording(pattern string) lazy.Pattern { return lazy.Regexp("(?i)" + pattern) }

// Classify says what a service's complaint amounts to. Its status is 0 if it came within a stream.
// Message is the part of body that is for people.
func Classify(status int, header http.Header, body, message string) *Error {
	e := &Error{Status: status, Message: message, RetryAfter: delayIn(header, body)}
	switch limited := status == http.StatusTooManyRequests; {
	case saysExhausted().MatchString(body) && e.RetryAfter == 0: // Google words a limit by the minute so too, but gives a delay.
		e.Failure = Exhausted
	case status == http.StatusRequestEntityTooLarge, !limited && saysOverflow().MatchString(body):
		e.Failure = Overflow
	case limited, status == http.StatusServiceUnavailable, status == statusOverloaded, (status == 0 || status >= 500) && saysBusy().MatchString(body):
		e.Failure = Busy
	case saysStale().MatchString(message):
		e.Failure = StaleReasoning
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity, status == 0 && saysInvalid().MatchString(body):
		e.AboutEffort = saysEffort().MatchString(body)
	case status == 0, status == http.StatusRequestTimeout, status == http.StatusTooEarly, status >= 500:
		e.Failure = Transient
	}
	return e
}

func delayIn(header http.Header, body string) time.Duration {
	if delay, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return delay
	}
	text := header.Get("Retry-After")
	if at, err := http.ParseTime(text); err == nil {
		return time.Until(at)
	}
	if said := saysDelay().FindStringSubmatch(body); text == "" && said != nil {
		text = strings.TrimRight(strings.TrimSuffix(said[1], " sec"), ",}")
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	delay, _ := time.ParseDuration(text) // Anything else asks for none.
	return delay
}
