// Package calendar says when a cron expression is due. It never reads the clock.
package calendar

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for systems that have no zone files

	"github.com/robfig/cron/v3"
)

const allHours = 1<<24 - 1

// Calendar is a cron expression in a time zone.
//
// A time of day is due once on each of its days: when the clocks skip it, at
// the moment that they do, and when they repeat it, the first time only. An
// expression for every hour keeps its pace through both.
type Calendar struct {
	spec *cron.SpecSchedule
	zone *time.Location
}

// Zone finds a time zone by its IANA name. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // which could differ from node to node
		return nil, fmt.Errorf("%.80q is not a time zone, such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// Parse reads five fields, or a name such as @daily.
func Parse(expression string, zone *time.Location) (Calendar, error) {
	if strings.Contains(expression, "=") {
		return Calendar{}, errors.New("the zone belongs in timeZone")
	}
	parsed, err := cron.ParseStandard(strings.TrimSpace(expression))
	if err != nil {
		return Calendar{}, err
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return Calendar{}, errors.New("@every names no time of day")
	}
	if spec.Minute == 0 || spec.Hour == 0 || spec.Next(time.Unix(0, 0).UTC()).IsZero() {
		return Calendar{}, errors.New("no such time ever comes")
	}
	return Calendar{spec, zone}, nil
}

// Next returns the first time that is due after the given one, or zero if there is none in five years.
func (c Calendar) Next(after time.Time) time.Time {
	if c.spec.Hour&allHours == allHours {
		return c.spec.Next(after.In(c.zone)).UTC()
	}
	// What the zone's clocks read is searched as if it were UTC, which has no gaps or repeats.
	for reading := after.UTC().Add(c.offset(after)); ; {
		if reading = c.spec.Next(reading); reading.IsZero() {
			return reading
		}
		if due := c.reached(reading); due.After(after) {
			return due
		}
	}
}

// Latest returns the last time that is due from first, which is one, up to now.
func (c Calendar) Latest(first, now time.Time) time.Time {
	latest := first
	// Looking back in growing steps makes a long outage cost no more than a short one.
	for span := time.Minute; span > 0 && latest.Equal(first); span *= 2 {
		for due := c.Next(now.Add(-span)); !due.IsZero() && !due.After(now); due = c.Next(due) {
			if due.After(latest) {
				latest = due
			}
		}
		if span > now.Sub(first) {
			break
		}
	}
	return latest
}

// reached returns when the zone's clocks first show a reading, or jump over it.
func (c Calendar) reached(reading time.Time) time.Time {
	before, after := c.offset(reading.AddDate(0, 0, -1)), c.offset(reading.AddDate(0, 0, 1))
	for _, offset := range []time.Duration{before, after} {
		if at := reading.Add(-offset); c.offset(at) == offset {
			return at
		}
	}
	jump, _ := reading.Add(-before).In(c.zone).ZoneBounds()
	return jump.UTC()
}

func (c Calendar) offset(at time.Time) time.Duration {
	_, seconds := at.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}
