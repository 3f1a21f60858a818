// Package cireport describes a finished run in the formats that CI systems show.
package cireport

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

type suite struct {
	XMLName   xml.Name   `xml:"testsuite"`
	Name      string     `xml:"name,attr"`
	ID        string     `xml:"id,attr"`
	Tests     int        `xml:"tests,attr"`
	Failures  int        `xml:"failures,attr"`
	Errors    int        `xml:"errors,attr"`
	Skipped   int        `xml:"skipped,attr"`
	Time      string     `xml:"time,attr"`
	Timestamp string     `xml:"timestamp,attr"`
	Cases     []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Time    string   `xml:"time,attr"`
	Failure *verdict `xml:"failure"`
	Error   *verdict `xml:"error"`
	Skipped *verdict `xml:"skipped"`
}

type verdict struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Output  string `xml:",chardata"`
}

// JUnit returns a report with a test case for each task. Tails has the end of what failed tasks printed.
func JUnit(run proto.Run, tails map[string]string) ([]byte, error) {
	run.Tasks = current(run.Tasks)
	s := suite{
		Name: run.Workflow, ID: string(run.ID), Tests: len(run.Tasks),
		Time: seconds(run.StartedAt, run.EndedAt), Timestamp: run.StartedAt.UTC().Format("2006-01-02T15:04:05"),
	}
	for _, t := range run.Tasks {
		c := testCase{Name: t.Name, Class: run.Workflow, Time: seconds(t.StartedAt, t.EndedAt)}
		v := &verdict{cmp.Or(t.Reason, string(t.Status)), string(t.Cause), strings.ToValidUTF8(tails[t.Name], "\uFFFD")}
		switch {
		case t.Status == proto.TaskCompleted:
		case t.FailsRun():
			c.Failure, s.Failures = v, s.Failures+1
		case t.Excused && t.Status != proto.TaskSkipped:
			v.Message = display.Status(t) + ": " + v.Message
			fallthrough
		case t.Status == proto.TaskSkipped:
			c.Skipped, s.Skipped = v, s.Skipped+1
		default: // A cancelled run must not read as a pass.
			c.Error, s.Errors = v, s.Errors+1
		}
		s.Cases = append(s.Cases, c)
	}
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   suite
	}{Suite: s}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, data), err
}

// current returns a copy without the tasks that have been made anew.
func current(tasks []proto.Task) []proto.Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t proto.Task) bool { return t.Superseded })
}

func seconds(start, end time.Time) string {
	if start.IsZero() || end.IsZero() {
		return "0"
	}
	return fmt.Sprintf("%.3f", end.Sub(start).Seconds())
}
