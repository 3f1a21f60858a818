package forge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Error is a forge's refusal.
type Error struct {
	Status  int
	Message string
	// RetryAt is when a rate limit ends, on this machine's clock. It is zero for any other refusal.
	RetryAt time.Time
}

func (e *Error) Error() string {
	if !e.RetryAt.IsZero() {
		return "the forge's rate limit holds until " + stamp(e.RetryAt)
	}
	return fmt.Sprintf("the forge answered %d: %s", e.Status, e.Message)
}

// Has reports whether err is a refusal with one of some statuses, and not by a rate limit.
func Has(err error, statuses ...int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.RetryAt.IsZero() && slices.Contains(statuses, e.Status)
}

// Passing reports whether the same request may work later, with nothing changed.
func Passing(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return err != nil && (!ok || !e.RetryAt.IsZero() || e.Status >= http.StatusInternalServerError || e.Status == http.StatusRequestTimeout)
}

// Pause returns how long to wait after some failures in a row, of which err is the last.
func Pause(err error, failures int) time.Duration {
	if e, ok := errors.AsType[*Error](err); ok && !e.RetryAt.IsZero() {
		return time.Until(e.RetryAt)
	}
	return min(time.Second<<min(failures, 10)/2, 2*time.Minute)
}

func refusalOf(resp *http.Response, body []byte, now time.Time) *Error {
	var said struct {
		Message, Error json.RawMessage
		Errors         []struct{ Message string }
	}
	_ = json.Unmarshal(body, &said) // a proxy's page says nothing worth showing
	words := []string{proto.JSONAsText(said.Message), proto.JSONAsText(said.Error)}
	for _, detail := range said.Errors {
		words = append(words, detail.Message)
	}
	e := &Error{Status: resp.StatusCode, Message: cmp.Or(proto.Glance(strings.Join(words, " ")), http.StatusText(resp.StatusCode))}
	if wait, limited := rateLimit(resp, body, now); limited {
		e.RetryAt = time.Now().Add(min(max(wait, time.Second), time.Hour))
	}
	return e
}

// rateLimit reads how long a response says to wait. GitHub also uses the status 403 for that.
func rateLimit(resp *http.Response, body []byte, now time.Time) (wait time.Duration, limited bool) {
	header := resp.Header
	if resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode != http.StatusForbidden {
		return 0, false
	}
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return time.Unix(reset, 0).Sub(now), true
	}
	return time.Minute, resp.StatusCode == http.StatusTooManyRequests || bytes.Contains(body, []byte("rate limit"))
}
