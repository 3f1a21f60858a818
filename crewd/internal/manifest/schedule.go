package manifest

import (
	"cmp"
	"slices"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/calendar"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

type schedule struct {
	pos
	Cron     text       `json:"cron" jsonschema:"Minute, hour, day of the month, month and day of the week, or a name such as @daily."`
	TimeZone text       `json:"timeZone,omitzero" jsonschema:"An IANA name. The default is UTC."`
	Workflow reference  `json:"workflow" jsonschema:"The saved Workflow to run."`
	Params   dict[text] `json:"params,omitzero" jsonschema:"Values for the workflow's parameters."`
	Overlap  text       `json:"overlap,omitzero" jsonschema:"If the last run has not ended: skip (the default), allow or replace."`
	CatchUp  text       `json:"catchUp,omitzero" jsonschema:"For times that passed while the gateway was down: once (the default) or skip."`
}

// checkSchedule returns the spec of a Schedule, whose workflow must exist and take its parameters.
func (s scope) checkSchedule(it *item) *proto.ScheduleSpec {
	written := it.schedule
	spec := &proto.ScheduleSpec{
		Cron: written.Cron.value, TimeZone: cmp.Or(written.TimeZone.value, "UTC"), Workflow: written.Workflow.Name.value,
		Params:  mapOf(written.Params),
		Overlap: oneOf(s.Report, "overlap", written.Overlap, proto.OverlapSkip, proto.OverlapAllow, proto.OverlapReplace),
		CatchUp: oneOf(s.Report, "catchUp", written.CatchUp, proto.CatchUpOnce, proto.CatchUpSkip),
	}
	if spec.Cron == "" || spec.Workflow == "" {
		s.Add(written.Or(it.pos), "a Schedule needs spec.cron and spec.workflow")
		return spec
	}
	if _, err := calendar.Zone(spec.TimeZone); err != nil {
		s.Add(written.TimeZone.pos, "%v", err)
	}
	if _, err := calendar.Parse(spec.Cron, time.UTC); err != nil {
		s.Add(written.Cron.pos, `cron: %.200v. Write minute, hour, day, month and weekday (0-6 or sun-sat), as in "30 2 * * *"`, err)
	}
	s.requireWorkflow(written.Workflow, written.Params, written.pos)
	return spec
}

// requireWorkflow returns the workflow that a Schedule or a Trigger runs, which must take its parameters, and need no others.
func (s scope) requireWorkflow(name reference, params dict[text], at pos) *item {
	target := s.require(proto.KindWorkflow, name.Name, name.pos)
	if target == nil {
		return nil
	}
	// The workflow may be in another file, so its positions mean nothing here.
	var problems yamlfile.Report
	given := mapOf(params)
	Arguments{Params: given, Partial: true}.bind(&problems, target.workflow.Params, yamlfile.Start)
	for _, p := range problems.Problems() {
		s.Add(params.Or(at), "%s", p.Message)
	}
	for _, e := range target.workflow.Params.entries {
		if _, ok := given[e.key.value]; !ok && e.value.required() {
			s.Add(params.Or(at), "the workflow needs the parameter %.200q. Give it under spec.params", e.key.value)
		}
	}
	return target
}

// oneOf returns the choice that a field names, or the first if it is left out.
func oneOf[T ~string](r *yamlfile.Report, field string, written text, choices ...T) T {
	chosen := cmp.Or(T(written.value), choices[0])
	if !slices.Contains(choices, chosen) {
		r.Add(written.pos, "%s is one of %q, not %.80q", field, choices, chosen)
	}
	return chosen
}
