package attempt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/proto"
)

// setUp gets all that the task needs.
func (a *Attempt) setUp() (err error) {
	if err := cmp.Or(a.unreadable, a.checkAllowed()); err != nil {
		return err
	}
	if a.grant, err = a.readGrant(); err != nil {
		return err
	}
	if a.secrets, err = a.readSecrets(); err != nil {
		return err
	}
	a.workspace.Credentials = a.secrets
	if a.resumed {
		return a.resume()
	}
	return a.prepare()
}

// prepare makes the attempt's folders, and fills them with what it is handed.
func (a *Attempt) prepare() error {
	// A session that went on in a fresh checkout would report work that is not there.
	if a.Task.NeedsModel() && a.hasBegunSession() {
		return report.Failf(proto.CauseUnknown, "outcome unknown: %s stopped, and no longer has the task's workspace", a.device.Name)
	}
	start, err := a.workspace.Prepare(a.ctx)
	if err != nil {
		return err
	}
	a.record.set(func(r *record) { r.Start = start })
	if !a.workspace.LeavesWork() && !a.Task.IsBuiltInAgent() {
		return nil
	}
	return a.record.save(func(r *record) { r.Phase = working })
}

// resume takes over what an earlier daemon prepared. It does so even if the attempt
// has been stopped meanwhile, so that its work can still be handed on.
func (a *Attempt) resume() error {
	saved := a.record.get()
	if err := a.workspace.Resume(a.serving, saved.Start); err != nil {
		return err
	}
	if saved.Phase != suspended { // the last daemon may have died before it could say so
		a.reporter.Post(proto.Report{Stage: proto.StageResumed})
	}
	return nil
}

// checkAllowed refuses what this device must not do. The gateway places a task only
// where it may run, but it is the device that has the last word.
func (a *Attempt) checkAllowed() error {
	if a.Task.Sandbox == proto.SandboxNone && !a.device.Config.Crew.AllowUnsandboxed {
		return errors.New("this device does not allow `sandbox: none`: see crew.allowUnsandboxed")
	}
	if m := a.Task.UseModel; m != nil && !slices.Contains(a.device.Config.InUse(), m.Provider) {
		return fmt.Errorf("this device does not have the provider %s", m.Provider)
	}
	for _, w := range a.Task.Workspaces {
		outside := func(c proto.Checkout) bool { return c.Dir != "." && !proto.IsRelativePath(c.Dir) }
		if !proto.IsWorkspacePath(w.Path) || slices.ContainsFunc(w.Checkouts, outside) {
			return fmt.Errorf("the workspace %s has a path that leads outside it", w.Name)
		}
	}
	return nil
}

// readSecrets returns the values of the task's secrets, and sets the matcher to find them.
func (a *Attempt) readSecrets() (map[proto.SecretRef]string, error) {
	secrets := map[proto.SecretRef]string{}
	var values []secret.Value
	for _, ref := range a.Task.Secrets() {
		value, err := a.device.Secrets.Get(ref, a.Submitter.Role)
		if err != nil {
			return nil, err
		}
		secrets[ref], values = value, append(values, secret.Value{Name: "the secret " + ref.String(), Text: value})
	}
	for _, value := range a.grant.Secrets {
		values = append(values, a.credential(value))
	}
	a.reporter.Secrets = secret.NewMatcher(values...)
	return secrets, nil
}

// sawSecret reports whether the task's sandbox was given one. Those of repositories and models stay in the daemon.
func (a *Attempt) sawSecret() bool {
	return len(a.grant.Keys)+len(a.grant.Files) > 0 || len(a.Task.SandboxSecrets()) > 0
}
