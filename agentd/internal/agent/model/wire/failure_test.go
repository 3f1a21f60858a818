package wire

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

func TestComplaintsAreKnownByTheirWords(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   model.Failure
		delay  time.Duration
		says   string
	}{
		{529, `{"error":{"type":"overloaded_error","message":"Overloaded"}}`, model.Busy, 0, "529: Overloaded"},
		{0, `{"error":{"type":"overloaded_error","message":"Come back later"}}`, model.Busy, 0, "mid-reply: Come back later"},
		{0, `server_is_overloaded: no room`, model.Busy, 0, ""},
		{429, `{"error":{"message":"Rate limit reached. Please try again in 1m2.5s."}}`, model.Busy, 62500 * time.Millisecond, ""},
		{429, `{"error":{"message":"Please try again in 20ms."}}`, model.Busy, 20 * time.Millisecond, ""},
		{429, `{"error":{"message":"Please retry after 7 seconds."}}`, model.Busy, 7 * time.Second, ""},
		{429, `{"error":{"message":"Try again in 5 months"}}`, model.Busy, 0, ""},
		{429, `[{"error":{"message":"You exceeded your current quota","details":[{"retryDelay": "34s"}]}}]`, model.Busy, 34 * time.Second, ": You exceeded"},
		{429, `{"error":{"type":"usage_limit_reached","resets_in_seconds":90}}`, model.Busy, 90 * time.Second, ""},
		{429, `{"error":{"message":"Pay first","code":"insufficient_quota"}}`, model.Exhausted, 0, ""},
		{429, `{"message":"Too many tokens for this context window, please wait"}`, model.Busy, 0, ""},
		{400, `{"error":{"message":"Your request exceeded model token limit: 262144"}}`, model.Overflow, 0, ""},
		{400, `{"error":{"message":"Prompt exceeds max length"}}`, model.Overflow, 0, ""},
		{400, `{"error":{"message":"decoded body exceeds 4194304 bytes"}}`, model.Overflow, 0, ""},
		{400, `{"error":{"message":"Prompt too long"}}`, model.Overflow, 0, ""},
		{400, `{"error":{"message":"Please reduce the length of the messages or completion."}}`, model.Overflow, 0, ""},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"prompt is too long\"}}"}}}`, model.Overflow, 0, "error: prompt is too long"},
		{400, "{\"error\":{\"message\":\"messages.1.content.0: Invalid `signature` in `thinking` block.\"}}", model.StaleReasoning, 0, ""},
		{400, `{"detail":"Unsupported model"}`, model.Refused, 0, "Request: Unsupported model"},
		{403, `{"message":"The request signature we calculated does not match"}`, model.Refused, 0, ""},
		{429, `{"error":{"type":"usage_not_included"}}`, model.Exhausted, 0, ""},
		{0, `{"code":"project_spend_limit_exceeded","message":"No more"}`, model.Exhausted, 0, "mid-reply: No more"},
		{0, `{"code":"credit_balance_exhausted"}`, model.Exhausted, 0, ""},
		{0, `{"type":"error","error":{"code":"invalid_prompt","message":"Flagged"}}`, model.Refused, 0, "mid-reply: Flagged"},
		{0, `{"code":"cyber_policy"}`, model.Refused, 0, ""},
		{0, `{"code":"a_new_fault"}`, model.Transient, 0, ""},
		{500, `oops`, model.Transient, 0, "oops"},
	} {
		e := Failed(c.body)
		if c.status != 0 {
			e, _ = errors.AsType[*model.Error](refusal(&http.Response{StatusCode: c.status, Body: io.NopCloser(strings.NewReader(c.body))}))
		}
		if e.Failure != c.want || e.RetryAfter != c.delay || !strings.Contains(e.Error(), c.says) {
			t.Errorf("%d %s gives %#v", c.status, c.body, e)
		}
	}
}

func TestAProxysPageIsToldByItsTitle(t *testing.T) {
	err := refusal(&http.Response{
		StatusCode: http.StatusForbidden, Header: http.Header{"Content-Type": {"text/html"}},
		Body: io.NopCloser(strings.NewReader("<!DOCTYPE html>\n<title>Attention\n Required</title><script>noise</script>")),
	})
	if !strings.HasSuffix(err.Error(), "firewall on the way: Attention Required") {
		t.Error(err)
	}
}

func TestADelayInMillisecondsComesFirst(t *testing.T) {
	if e := model.Classify(429, http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"1250"}}, "", ""); e.RetryAfter != 1250*time.Millisecond {
		t.Errorf("the delay is %s", e.RetryAfter)
	}
}
