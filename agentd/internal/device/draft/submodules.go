package draft

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// Submodule is where one started. If it was not checked out, it has only its Link.
type Submodule struct {
	Origin
	// Link is the commit that the enclosing repository's Start has for it.
	Link proto.CommitID `json:"link"`
	// GitDir is relative to the top of the whole checkout.
	GitDir string `json:"git_dir,omitempty"`
}

// stageSubmodules makes a draft of each submodule, and points the index at the results. It reports whether any has moved.
func (d *Draft) stageSubmodules(ctx context.Context, message Message) (moved bool, err error) {
	if len(d.checkout.Submodules) == 0 && !d.exists(".gitmodules") {
		return false, nil
	}
	links, err := d.listLinks(ctx)
	if err != nil {
		return false, err
	}
	staged := map[string]commits.Version{}
	for _, s := range links {
		began, known := d.checkout.Submodules[s.Path]
		entries, unlisted := fs.ReadDir(Files(d.checkout.Tree.Root), s.Path)
		if info, err := d.checkout.Tree.Lstat(s.Path); err != nil || unlisted != nil || !info.IsDir() || !known && s.Name == "" {
			continue // it is a deletion, or an obstacle, like any other
		}
		var id proto.CommitID
		switch d.links[s.Path] = nil; {
		case len(entries) == 0:
		case began.Start != "":
			id, err = d.draftSubmodule(ctx, s.Path, began, message)
		default:
			id = d.publishedHead(ctx, s.Path, known)
		}
		if err != nil {
			return false, err
		}
		if id == "" || id == began.Link { // The task may have moved the link, and not the files.
			id = s.Commit
		}
		moved = moved || id != s.Commit
		staged[s.Path] = commits.Version{Mode: commits.SubmoduleMode, ID: string(id)}
	}
	return moved, d.git.Set(ctx, staged)
}

// listLinks returns the submodules that the index has. Of one that is in conflict, it has the task's side.
func (d *Draft) listLinks(ctx context.Context) (links []commits.Submodule, err error) {
	entries, err := d.git.List(ctx, "ls-files", "--stage", "-z")
	for _, entry := range entries {
		header, name, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(header, commits.SubmoduleMode) || strings.HasSuffix(header, " 1") || len(links) > 0 && links[len(links)-1].Path == name {
			continue
		}
		if !strings.HasSuffix(header, " 0") {
			d.noteUnmerged(name)
		}
		links = append(links, commits.Submodule{Path: name, Commit: proto.CommitID(strings.Fields(header)[1])})
	}
	commits.Declare(links, d.git.Settings(ctx, "--file", ".gitmodules"))
	return links, err
}

// draftSubmodule returns the commit that has a submodule's work.
func (d *Draft) draftSubmodule(ctx context.Context, name string, began Submodule, message Message) (proto.CommitID, error) {
	c, scratch := d.checkout, "submodule-"+strconv.Itoa(len(d.links))
	c.Origin, c.Git = began.Origin, c.Git.In(name)
	err := c.Scratch.Mkdir(scratch, 0o700)
	if err == nil {
		c.Scratch, err = d.enter(c.Scratch, scratch)
	}
	if err == nil {
		c.Tree, err = d.enter(c.Tree, name)
	}
	if err != nil {
		return "", err
	}
	inner := newDraft(c)
	inner.top, inner.prefix, inner.gitDir = d.top, d.prefix+name+"/", began.GitDir
	if info, err := c.Tree.Lstat(".git"); err == nil && info.IsDir() { // the task has cloned it anew
		inner.gitDir = inner.prefix + ".git"
	}
	d.links[name] = inner
	if err := inner.make(ctx, message); err != nil {
		return "", err
	}
	for _, branch := range inner.Branches {
		inner.withhold(Withheld{"", "has commits on " + branch.Name + ", and only what is checked out in a submodule travels", "Merge them, or delete it."})
	}
	for _, w := range inner.Withheld {
		d.withhold(within(name, w))
	}
	for _, file := range inner.Changed {
		d.Changed = append(d.Changed, path.Join(name, file))
	}
	for _, file := range inner.Unmerged {
		d.Unmerged = append(d.Unmerged, path.Join(name, file))
	}
	result := cmp.Or(inner.Commit, began.Start)
	inner.cleared[result] = true
	return result, nil
}

func within(submodule string, w Withheld) Withheld {
	if strings.HasPrefix(w.Path, "the ") { // not a file, but such as "the branch x"
		w.Path += " in " + submodule
	} else {
		w.Path = path.Join(submodule, w.Path)
	}
	return w
}

// enter opens a folder for as long as the draft lasts.
func (d *Draft) enter(in Folder, name string) (Folder, error) {
	root, err := OpenFolder(in.Root, name)
	if err == nil {
		d.opened = append(d.opened, root)
	}
	return Folder{root, path.Join(in.Path, name)}, err
}

// publishedHead is for a submodule that the task has added or checked out itself. Other devices will get it from its
// remote, so it must have nothing that is not there. Otherwise it is withheld, and the result is empty.
func (d *Draft) publishedHead(ctx context.Context, name string, known bool) proto.CommitID {
	git := d.checkout.Git.In(name).Env("GIT_DIR=.git", "GIT_OPTIONAL_LOCKS=0").Config("core.fsmonitor", "false")
	args := []string{"rev-list", "--ignore-missing", "--max-count=1", "--all", "--not", "--remotes", "--tags"}
	for _, moved := range d.checkout.Submodules {
		args = append(args, commits.Args("", moved.Heads...)...)
	}
	head, err := git.ID(ctx, "rev-parse", "--verify", "HEAD")
	unpublished, historyErr := git.Text(ctx, args...)
	changes, statusErr := git.Text(ctx, "status", "--porcelain")
	if errors.Join(err, historyErr, statusErr) == nil && unpublished+changes == "" {
		return head
	}
	d.withhold(Withheld{name, "is a submodule that the run did not check out, and has work that its remote lacks", "Undo that work, or move it elsewhere."})
	if !known {
		delete(d.links, name)
	}
	return ""
}

// inspectLink says why a link to a submodule's commit cannot travel, if it cannot. That commit goes with it.
func (d *Draft) inspectLink(ctx context.Context, name string, id proto.CommitID) (_ *Withheld, err error) {
	inner, isSubmodule := d.links[name]
	if _, known := d.checkout.Submodules[name]; !isSubmodule && !known {
		return new(nested(name)), nil
	}
	if inner == nil || !inner.git.Has(ctx, id) { // other devices will look for it at its remote
		return nil, nil
	}
	if !inner.cleared[id] {
		_, objections, err := inner.inspectHistory(ctx, id)
		if err != nil {
			return nil, err
		} else if len(objections) > 0 {
			return new(within(name, objections[0])), nil
		}
		inner.cleared[id] = true
	}
	return nil, nil
}

// isOld reports whether a submodule's commit is one that every device of the run can get already.
func (d *Draft) isOld(ctx context.Context, id proto.CommitID) bool {
	base := d.checkout.Base
	return slices.Contains(d.checkout.Heads, id) || base != "" && d.git.Do(ctx, "merge-base", "--is-ancestor", string(id), string(base)) == nil
}

// GitDirs returns those of the submodules that were checked out, at any depth.
func (o Origin) GitDirs() (dirs []string) {
	for _, s := range o.Submodules {
		if s.GitDir != "" {
			dirs = append(append(dirs, s.GitDir), s.GitDirs()...)
		}
	}
	return dirs
}

// Linked returns the commit of each submodule that has changed, at any depth, by its folder.
func (d *Draft) Linked() map[string]proto.CommitID {
	linked := map[string]proto.CommitID{}
	for _, inner := range d.links {
		if inner != nil && inner.Commit != "" {
			maps.Copy(linked, inner.Linked())
			linked[inner.prefix] = inner.Commit
		}
	}
	return linked
}
