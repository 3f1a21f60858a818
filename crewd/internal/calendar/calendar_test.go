package calendar

import (
	"strings"
	"testing"
	"time"
)

const layout = "2006-01-02T15:04"

func at(text string) time.Time {
	t, _ := time.Parse(layout, text)
	return t
}

func parse(t *testing.T, expression, zoneName string) Calendar {
	t.Helper()
	zone, err := Zone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	c, err := Parse(expression, zone)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEachTimeIsDueOnceThroughClockChanges(t *testing.T) {
	for _, test := range []struct{ cron, zone, times string }{
		{"30 2 * * *", "America/New_York", "2027-03-13T07:30 2027-03-14T07:00 2027-03-15T06:30"},
		{"0,30 2,3 * * *", "America/New_York", "2027-03-14T06:00 2027-03-14T07:00 2027-03-14T07:30 2027-03-15T06:00"},
		{"30 1 * * *", "America/New_York", "2027-11-06T05:30 2027-11-07T05:30 2027-11-08T06:30"},
		{"30 1 * * *", "America/New_York", "2027-11-07T06:10 2027-11-08T06:30"},
		{"30 * * * *", "America/New_York", "2027-11-07T04:30 2027-11-07T05:30 2027-11-07T06:30 2027-11-07T07:30"},
		{"30 * * * *", "America/New_York", "2027-03-14T06:30 2027-03-14T07:30"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-30T00:30 2027-10-31T00:30 2027-11-01T01:30"},
		{"15 2 * * *", "Australia/Lord_Howe", "2027-10-01T15:45 2027-10-02T15:30 2027-10-03T15:15"},
		{"@daily", "Asia/Kolkata", "2027-01-01T00:00 2027-01-01T18:30"},
		{"0 0 29 2 *", "", "2027-01-01T00:00 2028-02-29T00:00 2032-02-29T00:00"},
	} {
		c, times := parse(t, test.cron, test.zone), strings.Fields(test.times)
		for i, want := range times[1:] {
			if got := c.Next(at(times[i])); !got.Equal(at(want)) {
				t.Errorf("%q in %s after %s: got %s, want %s", test.cron, test.zone, times[i], got, want)
			}
		}
	}
}

func TestLatestIsTheLastTimeMissed(t *testing.T) {
	for cron, want := range map[string]string{"* * * * *": "2027-06-01T10:20", "0 3 * * *": "2027-06-01T03:00", "0 0 1 1 *": "2027-01-01T00:00"} {
		c := parse(t, cron, "")
		if got := c.Latest(c.Next(at("1970-01-01T00:00")), at("2027-06-01T10:20")); !got.Equal(at(want)) {
			t.Errorf("%q: got %s, want %s", cron, got, want)
		}
	}
}

func TestMistakesAreRefused(t *testing.T) {
	for _, cron := range []string{"", "* * * *", "0 0 30 2 *", "TZ=UTC", "@every 1s", ", * * * *", "61 * * * *", "*/0 * * * *"} {
		if _, err := Parse(cron, time.UTC); err == nil {
			t.Errorf("%q was accepted", cron)
		}
	}
	for _, name := range []string{"Local", "Mars/Olympus", "+02:00"} {
		if _, err := Zone(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
