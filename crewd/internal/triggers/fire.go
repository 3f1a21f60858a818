package triggers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
)

// facts are what a run is told of its event.
type facts struct {
	// fields has a value for each of [proto.EventFields].
	fields map[string]string
	// changed is nil if it is not known.
	changed []string
	// foreign says that the run would execute code that nobody with write access has pushed.
	foreign bool
	// onDefault says that a push is to the default branch.
	onDefault bool
}

// fire starts the event's run, or finds the one that it has started. Request is what a comment asks for.
func (t trigger) fire(ctx context.Context, e event, request string) (id proto.RunID, err error) {
	f, err := t.learn(ctx, e, request)
	if err = cmp.Or(err, t.Room()); err != nil {
		return "", err
	}
	args := manifest.Arguments{Params: map[string]string{}, Prose: manifest.ProseOf(t.spec), Changed: f.changed, Atespace: t.ref.Atespace}
	for name, template := range t.spec.Params {
		if args.Params[name], err = expr.Render(template, expr.Scope{Event: f.fields}); err != nil {
			return "", passOver("the parameter %s: %v", name, err)
		}
	}
	// No header can hold a line break, so no submission has such a key.
	key := t.Scheduler.LookUp(fmt.Sprintf("\n\ntrigger/%s/%s\n%s\n%s", t.ref.Atespace, t.ref.Name, t.spec.URL, e.key))
	err = t.Resources.WithPlan(ctx, t.spec.Workflow, args, func(tx *scheduler.Tx, plan *proto.Plan, unplanned error) error {
		earlier, err := tx.Earlier(key)
		switch id = earlier.Run; {
		case err != nil || id != "":
			return err
		case unplanned != nil:
			problem, _, _ := strings.Cut(unplanned.Error(), "\n")
			return passedOver(problem)
		}
		id = tx.Submit(t.submission(plan, key.Name, e, f)).ID()
		return nil
	})
	return id, err
}

func (t trigger) learn(ctx context.Context, e event, request string) (f facts, err error) {
	f.fields = map[string]string{
		"kind": string(e.kind), "sha": string(e.to), "ref": e.branch, "base": string(e.from), "number": "", "url": cmp.Or(e.remark.URL, e.topic.URL),
		"title": e.topic.Title, "description": e.topic.Body, "body": e.topic.Body, "author": e.author().Name,
	}
	if e.kind == proto.OnComment {
		f.fields["body"] = request
	}
	switch {
	case e.kind == proto.OnPush:
		err = t.learnOfPush(ctx, e, &f)
	case e.topic.IsPull:
		err = t.learnOfPull(ctx, e.topic, &f)
	default:
		err = t.learnOfIssue(ctx, e.topic, &f)
	}
	for name, value := range f.fields {
		f.fields[name] = strings.NewReplacer("\r\n", "\n", "\x00", "").Replace(value)
	}
	return f, err
}

func (t trigger) learnOfPush(ctx context.Context, e event, f *facts) error {
	commit, err := t.forge.Commit(ctx, e.to)
	title, body, _ := strings.Cut(commit.Message, "\n")
	f.fields["title"], f.fields["body"], f.fields["author"], f.fields["url"] = title, strings.TrimSpace(body), commit.Author, commit.URL
	if err != nil {
		return err
	}
	if e.from != "" && t.hasPassed(ctx, e.previous) {
		f.changed, _ = t.forge.Changed(ctx, e.from, e.to) // without it, every task runs
	}
	repo, err := t.forge.Describe(ctx)
	f.onDefault = e.branch == repo.DefaultBranch
	return err
}

// hasPassed reports whether a run, if there was one, has left nothing untested for the next.
func (t trigger) hasPassed(ctx context.Context, id proto.RunID) bool {
	if id == "" {
		return true
	}
	run, err := t.Scheduler.GetRun(ctx, id)
	return err == nil && run.Status == proto.RunCompleted
}

func (t trigger) learnOfPull(ctx context.Context, pull forge.Topic, f *facts) error {
	mayWrite, err := t.forge.MayWrite(ctx, pull.Author)
	f.foreign = pull.FromFork || !mayWrite
	f.fields["number"], f.fields["sha"], f.fields["ref"], f.fields["base"] = strconv.Itoa(pull.Number), string(pull.Head), pull.Branch, pull.Base
	if pull.FromFork { // its branch's name is a stranger's text, and could be that of one of the repository's own
		f.fields["ref"] = pull.Ref
	}
	f.changed, _ = t.forge.PullChanges(ctx, pull)
	return err
}

func (t trigger) learnOfIssue(ctx context.Context, issue forge.Topic, f *facts) error {
	repo, err := t.forge.Describe(ctx)
	if err != nil {
		return err
	}
	branches, err := t.forge.Branches(ctx)
	f.fields["number"], f.fields["sha"] = strconv.Itoa(issue.Number), string(branches[repo.DefaultBranch])
	f.fields["ref"], f.fields["base"] = repo.DefaultBranch, repo.DefaultBranch
	return err
}

func (t trigger) submission(plan *proto.Plan, key string, e event, f facts) events.RunPlanned {
	by := proto.Actor{Name: "trigger " + t.ref.Name, Role: proto.RoleOperator}
	plan.Author, plan.Title = proto.Author{Name: by.Name}, cmp.Or(plan.Title, manifest.Title(f.fields["title"]))
	plan.Triggered = &proto.Triggered{Trigger: t.ref.Name, Kind: e.kind, Project: t.spec.URL, Commit: e.to, Number: e.topic.Number, IsPull: e.topic.IsPull}
	if f.foreign {
		// A ci run cancels only the runs of its own token, which here are those of its pull request.
		by.Role, by.Token = proto.RoleCI, proto.TokenID(fmt.Sprintf("%s#%d", t.ref.Name, e.topic.Number))
		holdAtGate(plan, fmt.Sprintf("Run the code of %s, by %s, at %.12s?", e.topic.URL, e.topic.Author.Name, e.topic.Head))
	}
	for i, repo := range plan.Repos {
		if e.topic.IsPull && repo.Branch == e.topic.Ref && t.spec.IsAt(repo.URL) { // it could move on from the head that is approved
			plan.Repos[i].Branch = string(e.topic.Head)
		}
	}
	if t.checksOutOtherCode(plan, f) {
		plan.Triggered.Commit = ""
	}
	return events.RunPlanned{Plan: plan, Submitter: by, Key: key}
}

// checksOutOtherCode reports whether a run has the repository, but not as the event has it, and so says nothing of the event's commit.
func (t trigger) checksOutOtherCode(plan *proto.Plan, f facts) (other bool) {
	for _, repo := range plan.Repos {
		if !t.spec.IsAt(repo.URL) {
			continue
		}
		if start := strings.TrimPrefix(repo.Branch, "refs/heads/"); start == f.fields["sha"] || start == f.fields["ref"] || start == "" && f.onDefault {
			return false
		}
		other = true
	}
	return other
}

// holdAtGate has a run ask a question before anything else.
func holdAtGate(plan *proto.Plan, question string) {
	plan.Gate = "trust"
	for slices.ContainsFunc(plan.Tasks, func(t proto.TaskSpec) bool { return strings.HasPrefix(t.Name, plan.Gate) }) {
		plan.Gate += "-it"
	}
	for i, task := range plan.Tasks {
		if len(task.Needs) == 0 {
			plan.Tasks[i].Needs = []string{plan.Gate}
		}
	}
	literal := strings.ReplaceAll(question, "$", "")
	plan.Tasks = slices.Insert(plan.Tasks, 0, proto.TaskSpec{Name: plan.Gate, Approval: literal})
}
