package client

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// member is what is sent of a repository, or of one of its submodules at any depth.
type member struct {
	commits.Outline
	git commits.Git
	// dir is empty for the repository itself.
	dir string
	// beyond has the commits of the remote's branches that are not in the history of its own.
	beyond  []proto.CommitID
	members map[string]*member

	// pointers are those whose content the store has, and unfetched names the files whose content it lacks.
	store     commits.Store
	pointers  []commits.Pointer
	unfetched []string
	usesLFS   bool
}

// survey finds what goes with a commit. It changes nothing.
func survey(ctx context.Context, git commits.Git, id proto.CommitID, dir string) (*member, error) {
	m := &member{Outline: commits.Outline{Commit: id}, git: git, dir: dir, members: map[string]*member{}}
	var (
		looking    sync.WaitGroup // a plain repository should not wait for one after the other
		submodules []commits.Submodule
		linksErr   error
	)
	looking.Go(func() { submodules, linksErr = git.Submodules(ctx, id) })
	looking.Go(func() { m.usesLFS = git.UsesLFS(ctx, id) })
	err := m.findRefs(ctx)
	looking.Wait()
	if err == nil && m.usesLFS {
		err = m.findContent(ctx)
	}
	if err = cmp.Or(err, linksErr); err != nil {
		return nil, err
	}
	for _, s := range submodules {
		inner := &member{Outline: commits.Outline{LeftOut: true}, dir: path.Join(dir, s.Path)}
		if own, found := git.CheckedOut(ctx, s.Path); found && s.Name != "" {
			if !own.Has(ctx, s.Commit) {
				return nil, fmt.Errorf("the submodule %s lacks its commit %.12s\nGet it with: git submodule update --recursive", inner.dir, s.Commit)
			}
			if inner, err = survey(ctx, own, s.Commit, inner.dir); err != nil {
				return nil, err
			}
		}
		m.members[s.Path] = inner
	}
	return m, nil
}

// findRefs takes the branch that is checked out, the remote's default, and the tags in their history. Other work stays at home.
func (m *member) findRefs(ctx context.Context) error {
	listed, err := m.git.Text(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(HEAD)%(symref)", commits.Branches, commits.Tracking)
	if err != nil {
		return err
	}
	branches := map[string]proto.CommitID{}
	for line := range strings.Lines(listed) {
		switch fields := append(strings.Fields(line), ""); {
		case fields[0] == commits.Tracking+"HEAD":
			m.Default = strings.TrimPrefix(fields[2], commits.Tracking)
		case fields[2] == "*" && m.dir == "":
			m.Branch = strings.TrimPrefix(fields[0], commits.Branches)
		default:
			branches[fields[0]] = proto.CommitID(fields[1])
		}
	}
	for _, usual := range []string{commits.Tracking + "main", commits.Tracking + "master", commits.Branches + "main", commits.Branches + "master"} {
		if m.Default == "" && branches[usual] != "" {
			m.Default = path.Base(usual)
		}
	}
	tips := []proto.CommitID{m.Commit}
	tip := branches[commits.Tracking+m.Default]
	if tip != "" && tip != m.Commit && m.dir == "" && m.git.Do(ctx, "merge-base", "--is-ancestor", string(tip), string(m.Commit)) != nil {
		m.beyond, tips = []proto.CommitID{tip}, append(tips, tip)
	}
	args := []string{"for-each-ref", "--format=%(refname) %(objectname)", commits.Tags}
	for _, name := range []string{commits.Tracking + m.Default, commits.Tracking + m.Branch, commits.Branches + m.Default} {
		if branches[name] != "" {
			args = append(args, name)
		}
	}
	for _, id := range tips {
		args = append(args, "--merged="+string(id))
	}
	merged, err := m.git.Text(ctx, args...)
	if err != nil {
		return err
	}
	m.Refs = map[string]proto.CommitID{}
	for line := range strings.Lines(merged) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		m.Refs[name] = proto.CommitID(id)
	}
	m.TagObjects, err = m.git.PackTags(ctx, m.Refs, tips)
	return err
}

// findContent takes the commit's files in Git LFS, and those of the commits that a push would add to the remote.
func (m *member) findContent(ctx context.Context) (err error) {
	if m.store, err = m.git.Store(ctx); err != nil {
		return err
	}
	files, err := m.git.PointersAt(ctx, m.Commit)
	if err != nil {
		return err
	}
	var all []commits.Pointer
	if published := m.Published(); len(published) > 0 {
		all, err = m.git.PointersIn(ctx, append(commits.Not(published), string(m.Commit))...)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		all = append(all, files[name])
		if !m.store.Has(files[name]) {
			m.unfetched = append(m.unfetched, path.Join(m.dir, name))
		}
	}
	m.pointers = slices.DeleteFunc(commits.Distinct(slices.Values(all)), func(p commits.Pointer) bool { return !m.store.Has(p) })
	return err
}

// leaveOut forgets the submodules, or the content in Git LFS at every depth.
func (m *member) leaveOut(submodules, content bool) {
	if submodules {
		clear(m.members)
	}
	for _, one := range m.all() {
		if content {
			one.pointers, one.unfetched = nil, nil
		}
	}
}

func (m *member) outline() commits.Outline {
	o := m.Outline
	o.Submodules = map[string]commits.Outline{}
	for name, inner := range m.members {
		o.Submodules[name] = inner.outline()
	}
	return o
}

// all returns the member and those inside it, in a fixed order.
func (m *member) all() []*member {
	members := []*member{m}
	for _, name := range slices.Sorted(maps.Keys(m.members)) {
		members = append(members, m.members[name].all()...)
	}
	return members
}

// lacking says what the person's own checkout lacks, and so the run's will too.
func (m *member) lacking() (sentences []string) {
	var empty, unfetched []string
	for _, one := range m.all() {
		unfetched = append(unfetched, one.unfetched...)
		if one.LeftOut {
			empty = append(empty, one.dir)
		}
	}
	if len(empty) > 0 {
		sentences = append(sentences, "These submodules are not checked out here, so the run has them empty too: "+commits.Some(empty)+". To get them: git submodule update --init --recursive")
	}
	if len(unfetched) > 0 {
		sentences = append(sentences, "These files in Git LFS are not fetched here, so the run has only their pointers: "+commits.Some(unfetched)+". To get them: git lfs pull")
	}
	return sentences
}
