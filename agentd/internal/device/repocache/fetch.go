package repocache

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/lazy"
	"github.com/axcrew/axcrew/proto/progress"
)

// fetchedRefs marks what has been fetched, so that the next fetch can say what it has.
const fetchedRefs = "refs/fetched/"

// abbreviated is a commit's ID, or the start of one.
var abbreviated = lazy.Regexp(`^[0-9a-fA-F]{7,40}$`)

// fetcher is a connection to a remote, with what that has listed.
type fetcher struct {
	Remote
	git     commits.Git
	address string
	// listed has the remote's refs. An annotated tag's commit is under its name and ^{}.
	listed map[string]proto.CommitID
	// head is the ref that the remote's HEAD names, if it says.
	head string
}

func (r Repo) connect(ctx context.Context, remote Remote, use func(*fetcher) error) error {
	return r.Write(ctx, func() error {
		return remote.dial(ctx, r.Git, func(git commits.Git, address string) error {
			f := &fetcher{Remote: remote, git: git, address: address, listed: map[string]proto.CommitID{}}
			if err := f.list(ctx); err != nil {
				return err
			}
			return use(f)
		})
	})
}

// Fetch gets a commit from the remote, or the one that its Ref has now if id is empty. It also
// gets the default branch, and the tags in the history of both, and returns them as an outline.
func (r Repo) Fetch(ctx context.Context, remote Remote, id proto.CommitID) (proto.CommitID, commits.Outline, error) {
	var outline commits.Outline
	wanted := cmp.Or(remote.Ref, string(id), "the default branch")
	err := r.connect(ctx, remote, func(f *fetcher) (err error) {
		ref := f.resolve()
		if id, err = f.fetchStart(ctx, ref, id); err == nil {
			outline, err = f.outline(ctx, ref, id)
		}
		return err
	})
	if err != nil {
		return "", outline, fmt.Errorf("cannot fetch %s of %s: %w", wanted, remote.URL, err)
	}
	return id, outline, nil
}

// Published fetches all of the remote's branches and tags, and returns where they are.
func (r Repo) Published(ctx context.Context, remote Remote) (tips []proto.CommitID, err error) {
	remote.Depth = 0
	err = r.connect(ctx, remote, func(f *fetcher) error {
		if err := f.fetch(ctx, f.branchesAndTags()...); err != nil {
			return err
		}
		for _, ref := range f.branchesAndTags() {
			tips = append(tips, f.listed[ref])
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot fetch %s: %w", remote.URL, err)
	}
	return tips, nil
}

func (f *fetcher) list(ctx context.Context) error {
	args := []string{"ls-remote", "--symref", "--", f.address, "HEAD", commits.Branches + "*", commits.Tags + "*"}
	if f.Ref != "" {
		args = append(args, f.Ref)
	}
	out, err := f.git.Text(ctx, args...)
	for line := range strings.Lines(out) {
		value, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		switch target, symbolic := strings.CutPrefix(value, "ref: "); {
		case symbolic && name == "HEAD":
			f.head = target
		case len(value) == 2*sha256.Size:
			return errors.New("repositories that use SHA-256 are not supported")
		case proto.CommitID(value).Valid() && (name == "HEAD" || proto.IsBranch(strings.TrimSuffix(name, "^{}"))):
			f.listed[name] = proto.CommitID(value)
		}
	}
	return err
}

// resolve returns the full name of the remote's Ref, unless it lists none such. A branch comes before a tag.
func (f *fetcher) resolve() string {
	candidates := []string{commits.Branches + f.Ref, commits.Tags + f.Ref, f.Ref, "refs/" + f.Ref}
	if f.Ref == "" {
		candidates = []string{f.head, "HEAD"}
	}
	for _, name := range candidates {
		if f.listed[name] != "" {
			return name
		}
	}
	return ""
}

func (f *fetcher) branchesAndTags() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.listed)), func(name string) bool {
		return strings.HasSuffix(name, "^{}") || !strings.HasPrefix(name, commits.Branches) && !strings.HasPrefix(name, commits.Tags)
	})
}

// fetchStart gets ref and the default branch, and returns the commit to start from.
func (f *fetcher) fetchStart(ctx context.Context, ref string, id proto.CommitID) (proto.CommitID, error) {
	if id == "" && ref == "" && !abbreviated().MatchString(f.Ref) {
		return "", errors.New("it has no such branch, tag or ref")
	}
	if err := f.fetch(ctx, ref, f.head); err != nil {
		return "", err
	}
	start := cmp.Or(string(id), string(f.listed[ref]), strings.ToLower(f.Ref))
	find := func() (proto.CommitID, error) {
		return f.git.ID(ctx, "rev-parse", "--quiet", "--verify", start+"^{commit}")
	}
	if found, err := find(); err == nil {
		return found, nil
	}
	// Not every server hands out a commit by its ID, and none does by a part of it.
	if !proto.CommitID(start).Valid() || f.run(ctx, []string{start + ":" + f.mark(start)}) != nil {
		if err := f.fetch(ctx, f.branchesAndTags()...); err != nil {
			return "", err
		}
	}
	found, err := find()
	if err != nil {
		return "", fmt.Errorf("it does not have the commit %s", start)
	}
	return found, nil
}

// fetch gets those of the listed refs that the cache lacks. They may have moved since, so it lists them anew.
func (f *fetcher) fetch(ctx context.Context, refs ...string) error {
	refs = slices.DeleteFunc(slices.Compact(refs), func(ref string) bool { return f.listed[ref] == "" })
	var ids []proto.CommitID
	for _, ref := range refs {
		ids = append(ids, f.listed[ref])
	}
	found, err := commits.Given(f.git, ids, "\n").Text(ctx, "cat-file", "--batch-check")
	if err != nil {
		return err
	}
	var lacking, specs, marks []string
	for i, line := range slices.Collect(strings.Lines(found)) {
		if strings.HasSuffix(strings.TrimSpace(line), " missing") {
			lacking, marks = append(lacking, refs[i]), append(marks, f.mark(refs[i]))
			specs = append(specs, "+"+refs[i]+":"+f.mark(refs[i]))
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	if err := f.run(ctx, specs); err != nil {
		return err
	}
	ids, err = commits.Given(f.git, marks, "\n").IDs(ctx, "cat-file", "--batch-check=%(objectname)")
	for i := 0; i < len(lacking) && err == nil; i++ {
		f.listed[lacking[i]] = ids[i]
	}
	return err
}

// mark names the cache's ref for one of the remote's. It is flat, so that none can be another's folder.
func (f *fetcher) mark(ref string) string {
	return fmt.Sprintf("%s%.12x", fetchedRefs, sha256.Sum256([]byte(f.URL+" "+ref)))
}

func (f *fetcher) run(ctx context.Context, refspecs []string) error {
	args := []string{"fetch", "--progress", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--keep", "--stdin"}
	if f.Depth > 0 {
		args = append(args, "--depth", strconv.Itoa(f.Depth))
	}
	return commits.Given(f.git, refspecs, "\n")(ctx, commits.Call{Args: append(args, "--", f.address), Stderr: progress.Git(ctx)})
}

// outline describes a clone that starts at a commit of ref, and fetches its tags.
func (f *fetcher) outline(ctx context.Context, ref string, start proto.CommitID) (commits.Outline, error) {
	o := commits.Outline{Refs: map[string]proto.CommitID{}}
	track := func(ref string) string {
		name, isBranch := strings.CutPrefix(ref, commits.Branches)
		if !isBranch || f.listed[ref] == "" {
			return ""
		}
		o.Refs[commits.Tracking+name] = f.listed[ref]
		return name
	}
	o.Branch, o.Default = track(ref), track(f.head)
	tags, err := f.tagsIn(ctx, append(o.Published(), start))
	if err == nil && len(tags) > 0 {
		f.Depth = 0 // their commits are there, and a depth would cut the history off at them
		err = f.fetch(ctx, slices.Clone(tags)...)
	}
	for _, tag := range tags {
		o.Refs[tag] = f.listed[tag]
	}
	return o, err
}

// tagsIn returns the listed tags that lead to the history of some commits.
func (f *fetcher) tagsIn(ctx context.Context, tips []proto.CommitID) (tags []string, err error) {
	byCommit := map[proto.CommitID][]string{}
	for _, name := range f.branchesAndTags() {
		if id := cmp.Or(f.listed[name+"^{}"], f.listed[name]); strings.HasPrefix(name, commits.Tags) {
			byCommit[id] = append(byCommit[id], name)
		}
	}
	if len(byCommit) == 0 {
		return nil, nil
	}
	err = commits.Given(f.git, tips, "\n").Stream(ctx, func(r *bufio.Reader) error {
		lines := bufio.NewScanner(r)
		for lines.Scan() {
			tags = append(tags, byCommit[proto.CommitID(lines.Text())]...)
		}
		return lines.Err()
	}, "rev-list", "--stdin")
	return tags, err
}
