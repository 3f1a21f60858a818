// Package manifest reads the files that people write, in YAML or JSON, and turns a workflow into a plan.
//
// A file is read in three steps: into YAML nodes, then into the types of
// syntax.go, which keep every value's position, then into a [proto.Plan]. Each
// step carries on past a mistake, so that all of them are reported at once.
package manifest

import (
	"fmt"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

const apiVersion = proto.APIVersion

// Plan returns the plan of the Workflow or Task in data, and warnings about
// fields that have no effect. The name of the file is only for messages. An
// error is a [*proto.Error]. Tasks of the plan share slices and maps, so change none in place.
func Plan(file string, data []byte, args Arguments) (*proto.Plan, []proto.Problem, error) {
	r := &yamlfile.Report{File: file}
	found := readContents(r, data, args)
	runnable := found.runnable()
	for _, item := range found.all {
		if item.schedule != nil || item.trigger != nil {
			r.Warn(item.pos, "a %s is for `axcrew apply`, so this one has no effect", item.Kind)
		}
	}
	var plan *proto.Plan
	switch {
	case r.Stopped:
	case len(runnable) > 1:
		r.Add(runnable[1].pos, "a run has one Workflow or Task, and the file already has one at line %d. "+
			"Have one use the other, give each a file of its own, or save them all with `axcrew apply -f`", runnable[0].Line())
	case len(runnable) == 1:
		if suspend := runnable[0].suspend; suspend.value {
			r.Warn(suspend.pos, "suspend is for `axcrew apply`, so this run starts at once")
		}
		plan = newPlanner(r, found, runnable[0], args).plan()
	case r.OK():
		r.Add(yamlfile.Start, "the file has no Workflow or Task. One starts with `apiVersion: %s` and `kind: Workflow`", apiVersion)
	}
	if err := refusal(r); err != nil {
		return nil, nil, err
	}
	return plan, r.Warnings, nil
}

// Document is a manifest that has been checked, and can be saved.
type Document struct {
	Resource proto.Resource
	// Source is YAML that [Plan] and [Saved] can take.
	Source string
	// Plan is a Task's, or a Workflow's without its required parameters.
	Plan *proto.Plan
	// Suspend is a Task's spec.suspend.
	Suspend bool
	// Schedule and Trigger are the specs of those kinds.
	Schedule *proto.ScheduleSpec
	Trigger  *proto.TriggerSpec
}

// Read checks every document of a file that is to be saved. Otherwise it is like [Plan].
func Read(file string, data []byte, args Arguments) ([]Document, []proto.Problem, error) {
	if len(data) > proto.MaxAppliedBytes {
		return nil, nil, tooLargeToSave(file)
	}
	r := &yamlfile.Report{File: file}
	found, docs := check(r, data, args)
	d, size := newDecoder(r), 0
	for i := 0; i < len(docs) && r.OK(); i++ {
		if err := docs[i].keep(d, found.all[i]); err != nil {
			return nil, nil, fmt.Errorf("save %s: %w", docs[i].Resource.Ref(), err)
		}
		if size += len(docs[i].Source); size > 2*proto.MaxAppliedBytes {
			return nil, nil, tooLargeToSave(file)
		}
	}
	return docs, r.Warnings, refusal(r)
}

func tooLargeToSave(file string) error {
	return proto.Errorf(proto.CodeTooLarge, "%s is larger than the limit of %d MiB for saved resources", file, proto.MaxAppliedBytes>>20).
		WithHint("Split it, or start it with `axcrew run FILE`.")
}

// Validate checks a file without a gateway, so a name that the file does not
// define is only a warning. The documents have no Spec or Source.
func Validate(file string, data []byte, params map[string]string) ([]Document, []proto.Problem, error) {
	r := &yamlfile.Report{File: file}
	_, docs := check(r, data, Arguments{Params: params, offline: true})
	return docs, r.Warnings, refusal(r)
}

func check(r *yamlfile.Report, data []byte, args Arguments) (*contents, []Document) {
	args.Partial = true
	found := readContents(r, data, args)
	docs := make([]Document, len(found.all))
	for i, item := range found.all {
		docs[i].Resource = proto.Resource{APIVersion: apiVersion, Kind: item.Kind, Metadata: proto.Metadata{Name: item.Name, Atespace: item.Atespace}}
		if item.schedule != nil {
			docs[i].Schedule = scope{found, item.Atespace}.checkSchedule(item)
		}
		if item.workflow != nil && !r.Stopped {
			docs[i].Plan, docs[i].Suspend = newPlanner(r, found, item, args).plan(), item.suspend.value
			docs[i].Resource.Params = describeParams(item.workflow.Params)
		}
	}
	for i, item := range found.all { // after the workflows, whose tasks report their mistakes only once
		if item.trigger != nil && !r.Stopped {
			docs[i].Trigger = scope{found, item.Atespace}.checkTrigger(item)
		}
	}
	if len(docs) == 0 && r.OK() {
		r.Add(yamlfile.Start, "the file has no Workflow or Task. One starts with `apiVersion: %s` and `kind: Workflow`", apiVersion)
	}
	return found, docs
}
