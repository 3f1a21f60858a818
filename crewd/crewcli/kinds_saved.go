package crewcli

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

// saved makes the [kind] of a saved resource. Its table has the given columns after the names.
func saved(k proto.Kind, header []string, columns func(proto.Resource) []string) kind[proto.Resource] {
	// What is printed can be applied again, and a manifest has its params in its spec.
	printable := func(s connection, r proto.Resource) proto.Resource {
		if s.cmd.Flags().Changed("output") {
			r.Params = nil
		}
		return r
	}
	return kind[proto.Resource]{
		singular: k.Word(), empty: "Save one with `axcrew apply -f FILE`.",
		list: func(ctx context.Context, s connection, _ query) iter.Seq2[proto.Resource, error] {
			return func(yield func(proto.Resource, error) bool) {
				s.Resources(ctx, k, s.atespace())(func(r proto.Resource, err error) bool { return yield(printable(s, r), err) })
			}
		},
		one: func(ctx context.Context, s connection, name string) (proto.Resource, error) {
			r, err := s.Resource(ctx, s.ref(k, name))
			return printable(s, r), err
		},
		header: slices.Concat([]string{"NAME", "ATESPACE"}, header, []string{"CREATED"}),
		row: func(r proto.Resource) []string {
			return slices.Concat([]string{r.Metadata.Name, r.Metadata.Atespace}, columns(r), []string{display.When(r.Metadata.CreationTimestamp)})
		},
		detail: describeSaved,
	}
}

func describeSaved(r proto.Resource) string {
	pairs := []string{string(r.Kind), r.Metadata.Name, "Atespace", r.Metadata.Atespace, "Created", moment(r.Metadata.CreationTimestamp)}
	table := ""
	if status := r.Status; r.Kind == proto.KindSchedule {
		pairs = append(pairs, "Author", fmt.Sprintf("%s (%s)", status.Author.Name, status.Author.Token),
			"Phase", string(status.Phase), "Reason", status.Reason, "Next", moment(status.Next))
		table = "\n" + historyTable(status.History)
	} else if r.Kind == proto.KindTrigger {
		pairs = append(pairs, "Author", fmt.Sprintf("%s (%s)", status.Author.Name, status.Author.Token),
			"Phase", string(status.Phase), "Reason", status.Reason, "Last webhook", moment(status.Hooked))
		table = "\n" + deliveryTable(status.Deliveries)
	} else if status != nil {
		pairs = append(pairs, "Phase", string(status.Phase), "Run", string(status.ID), "Device", status.Device, "Usage", display.Usage(status.Usage))
		if status.ExitCode != nil {
			pairs = append(pairs, "Exit code", fmt.Sprint(*status.ExitCode))
		}
		rows := [][]string{{"CONDITION", "STATUS", "REASON", "SINCE", "MESSAGE"}}
		for _, c := range status.Conditions {
			rows = append(rows, []string{c.Type, c.Status, c.Reason, display.When(c.LastTransitionTime), c.Message})
		}
		table = "\n" + display.Table(rows)
	}
	spec, _ := toYAML(r.Spec) // it was JSON a moment ago
	return fields(pairs...) + table + "\n" + display.Text(string(spec))
}

// specOf returns the fields of T that a resource's spec has, as far as they fit.
func specOf[T any](r proto.Resource) (spec T) {
	_ = json.Unmarshal(r.Spec, &spec)
	return spec
}

var appliedTaskKind = saved(proto.KindTask, []string{"PHASE", "RUN", "DEVICE", "REASON"}, func(r proto.Resource) []string {
	return []string{string(r.Status.Phase), string(r.Status.ID), r.Status.Device, r.Status.Conditions[0].Message}
})

var workflowKind = saved(proto.KindWorkflow, []string{"TASKS", "PARAMS"}, func(r proto.Resource) []string {
	var names []string
	for _, p := range r.Params {
		names = append(names, p.Name)
	}
	return []string{fmt.Sprint(len(specOf[struct{ Tasks []struct{} }](r).Tasks)), strings.Join(names, ", ")}
})

var workspaceKind = saved(proto.KindWorkspace, []string{"GIT-REPOS", "MCP-SERVERS"}, func(r proto.Resource) []string {
	spec := specOf[struct {
		Git []struct{}
		MCP struct{ Servers []struct{} }
	}](r)
	return []string{fmt.Sprint(len(spec.Git)), fmt.Sprint(len(spec.MCP.Servers) + len(specOf[struct{ MCP []struct{} }](r).MCP))}
})

var gatewayKind = saved(proto.KindGateway, []string{"EGRESS-HOSTS"}, func(r proto.Resource) []string {
	type host struct {
		Host string
		Port json.Number
	}
	var hosts []string
	for _, h := range specOf[struct {
		Egress struct{ Allowlist struct{ Hosts []host } }
	}](r).Egress.Allowlist.Hosts {
		hosts = append(hosts, strings.TrimSuffix(h.Host+":"+string(h.Port), ":"))
	}
	return []string{display.Some(hosts)}
})

var modelKind = saved(proto.KindModel, []string{"PROVIDER", "MODEL"}, func(r proto.Resource) []string {
	spec := specOf[struct{ Provider, Model string }](r)
	return []string{spec.Provider, spec.Model}
})

// anyTask is an applied Task or a run's task, whichever a query means.
type anyTask struct{}

func (anyTask) name() string { return "task" }

func (anyTask) show(ctx context.Context, s connection, q query) error {
	switch {
	case strings.Contains(q.name, "/"):
	case q.name != "" && q.run != "":
		q.name = q.run + "/" + q.name
	case q.name != "" && s.namesRun(ctx, q.name):
		q.run, q.name = q.name, ""
	case slices.ContainsFunc(taskKind.flags, s.cmd.Flags().Changed):
	// A bare list is of the applied Tasks for ax, as in Google AX, and of all runs' tasks for axcrew.
	case q.name != "" || s.cmd.Root().Name() == "ax" || s.cmd.Flags().Changed("atespace"):
		return appliedTaskKind.show(ctx, s, q)
	}
	return taskKind.show(ctx, s, q)
}
