package cireport

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

var run = proto.Run{Tasks: []proto.Task{
	{Name: "stopped", Status: proto.TaskCancelled},
	{Name: "bad", Status: proto.TaskFailed, Reason: "`|\n<img src=x> [a](b)"},
}}

func TestJUnitKeepsOutputAsText(t *testing.T) {
	data, err := JUnit(run, map[string]string{"bad": "</failure>]]>\x00\xff\n"})
	if err != nil {
		t.Fatal(err)
	}
	var report struct {
		Suite suite `xml:"testsuite"`
	}
	if err := xml.Unmarshal(data, &report); err != nil {
		t.Fatal(err)
	}
	if s := report.Suite; s.Errors != 1 || s.Failures != 1 || s.Cases[1].Failure.Output != "</failure>]]>\uFFFD\uFFFD\n" {
		t.Errorf("got:\n%s", data)
	}
}

func TestSummaryKeepsAReasonInItsCell(t *testing.T) {
	if got, want := Summary(run), "|\n| `bad` | failed |  |  | `'¦\\n<img src=x> [a](b)` |\n| `stopped` |"; !strings.Contains(got, want) {
		t.Errorf("got:\n%s", got)
	}
}
