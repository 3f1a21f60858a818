// Package draft commits what a task has left in a checkout, without what must not or cannot travel.
//
// It changes nothing in the checkout: the index and the objects that it writes are in a
// scratch folder. So a draft can be made while an agent can still repair its work, and
// made again after a failure.
package draft

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strconv"
	"time"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/proto"
)

// Origin is where a checkout started.
type Origin struct {
	// Base is the run's. Start is the merge of Heads.
	Base  proto.CommitID   `json:"base"`
	Heads []proto.CommitID `json:"heads"`
	Start proto.CommitID   `json:"start"`
	// Conflicts are the files that Start has unresolved.
	Conflicts []string `json:"conflicts,omitempty"`
	// Others are the tips of further history that the checkout was given, such as the remote's default branch.
	Others []proto.CommitID `json:"others,omitempty"`
	// Given is where its needs left it, if that is known and Start also has the task's own earlier work.
	Given proto.CommitID `json:"given,omitempty"`
	// Submodules are by path.
	Submodules map[string]Submodule `json:"submodules,omitempty"`
}

// Folder is one that both this process and git can reach.
type Folder struct {
	*os.Root
	// Path is git's name for it.
	Path string
}

// Checkout is a work tree that a task has written to.
type Checkout struct {
	Origin
	// Git must run in a sandbox, since the task could have changed the repository's settings.
	Git commits.Git
	// Tree is the work tree, and Scratch an empty folder.
	Tree, Scratch Folder
	// Borrowed is git's name for the folder that has the objects of Origin.
	Borrowed string
	// Refs may have those that the checkout started with. They then need no look at their history.
	Refs    map[string]proto.CommitID
	Secrets secret.Matcher
	// Provided, if set, tells the untracked files that are not the task's work, by their paths from the top of the checkout.
	Provided func(name string) bool
	// Touched, if it is not nil, has the only files and folders that can differ from Start.
	// The checkout then has no submodule, and the task has moved no ref.
	Touched []string
	// Salvage is for when all else has failed. It does without the task's own .git, and without large files.
	Salvage bool
}

// maxSalvaged is the largest file that a salvage takes.
const maxSalvaged = 1 << 20

// Withheld is something that a draft leaves out.
type Withheld struct {
	Path string
	// Why follows the path in a sentence, and Repair tells an agent what to do about it.
	Why, Repair string
}

// Draft is a checkout's work, as commits that may travel.
type Draft struct {
	// Commit is empty if nothing has changed.
	Commit proto.CommitID
	// Branches have their names and commits.
	Branches []proto.Branch
	// Changed has the paths that the task has touched in any commit.
	Changed  []string
	Withheld []Withheld
	// Unmerged has the files that the task's index has in conflict.
	Unmerged []string

	checkout Checkout
	git      commits.Git
	// named has the paths of Withheld.
	named map[string]bool
	// head is the task's own last commit.
	head proto.CommitID
	// standsIn is whether the task's own .git is passed over.
	standsIn bool
	// attributes has those of each path that has been looked up.
	attributes map[string]attributes
	// filters says whether git can apply each filter that has been tried.
	filters map[string]bool

	// top is the work tree of the whole checkout, and gitDir is relative to it. In a submodule, prefix leads from there to this one's.
	top            Folder
	gitDir, prefix string
	// links has each submodule whose link may move, with its draft if the run has checked it out.
	links map[string]*Draft
	// cleared has the commits of a submodule that its links lead to, and that may travel.
	cleared map[proto.CommitID]bool
	// cleaned has a file for each pointer that the draft has made, and contents the pointers whose content may travel.
	cleaned  map[commits.Pointer]string
	contents map[commits.Pointer]bool
	opened   []*os.Root
}

// Make commits the work tree on top of the task's own commits, and each submodule likewise.
func Make(ctx context.Context, c Checkout, message Message) (*Draft, error) {
	d := newDraft(c)
	if err := d.make(ctx, message); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func newDraft(c Checkout) *Draft {
	return &Draft{
		checkout: c, top: c.Tree, gitDir: ".git",
		named: map[string]bool{}, attributes: map[string]attributes{}, filters: map[string]bool{lfsFilter: true},
		links: map[string]*Draft{}, cleared: map[proto.CommitID]bool{}, cleaned: map[commits.Pointer]string{}, contents: map[commits.Pointer]bool{},
	}
}

func (d *Draft) make(ctx context.Context, message Message) error {
	if err := d.open(ctx); err != nil {
		return err
	}
	if err := d.reveal(ctx); err != nil {
		return err
	}
	moved, err := d.stageSubmodules(ctx, message)
	if err != nil {
		return err
	}
	changed, err := d.stage(ctx)
	if err == nil && (changed || moved || d.head != d.checkout.Start || len(d.checkout.Conflicts) > 0) {
		err = d.commit(ctx, message)
	}
	if err != nil || d.checkout.Touched != nil {
		return err
	}
	return d.findBranches(ctx)
}

// Close closes the folders that the draft has opened.
func (d *Draft) Close() {
	for _, root := range d.opened {
		_ = root.Close()
	}
	for _, inner := range d.links {
		if inner != nil {
			inner.Close()
		}
	}
}

// open finds the task's last commit, and gives git a copy of its index.
func (d *Draft) open(ctx context.Context) (err error) {
	c := d.checkout
	if err := c.Scratch.Mkdir("objects", 0o700); err != nil {
		return err
	}
	gitDir := path.Join(d.top.Path, d.gitDir)
	git := c.Git.Config("core.fsmonitor", "false", "core.splitIndex", "false", "core.ignoreStat", "false", "core.quotePath", "false",
		"filter.lfs.process", "", "filter.lfs.clean", "", "filter.lfs.required", "false").Env(
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0", "GIT_WORK_TREE="+c.Tree.Path,
		"GIT_INDEX_FILE="+path.Join(c.Scratch.Path, "index"), "GIT_OBJECT_DIRECTORY="+path.Join(c.Scratch.Path, "objects"),
		"GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(c.Borrowed)+string(os.PathListSeparator)+strconv.Quote(gitDir+"/objects"))
	if !c.Salvage {
		d.git, d.head = git.Env("GIT_DIR="+gitDir), c.Start
		if c.Touched == nil {
			d.head, err = d.git.ID(ctx, "rev-parse", "--verify", "HEAD^{commit}")
		}
		if err == nil {
			return d.copyIndex()
		}
		if refusal, ran := errors.AsType[*commits.Error](err); !ran || refusal.Code != fatal {
			return err
		}
		d.withhold(Withheld{".git", "is gone, or has no commit checked out", "Check out a branch that builds on " + string(c.Start) + "."})
	} else {
		d.withhold(Withheld{".git", "was passed over, with any commits of the task's own", ""})
	}
	// A repository in the scratch folder stands in for the task's.
	d.git, d.head, d.standsIn = git.Env("GIT_DIR="+path.Join(c.Scratch.Path, "git")), c.Start, true
	for _, args := range [][]string{{"init", "--quiet", "--template="}, {"update-ref", "HEAD", string(c.Start)}, {"read-tree", string(c.Start)}} {
		if err := d.git.Do(ctx, args...); err != nil {
			return err
		}
	}
	if shallow, info, err := OpenFile(d.top.Root, d.gitDir+"/shallow"); err == nil {
		return copyTo(c.Scratch.Root, "git/shallow", shallow, info.ModTime())
	}
	return nil
}

// fatal is git's exit code when it cannot do what it was asked.
const fatal = 128

func (d *Draft) copyIndex() error {
	index, info, err := OpenFile(d.top.Root, d.gitDir+"/index")
	if errors.Is(err, os.ErrNotExist) { // the commit has no files
		return nil
	} else if err != nil {
		return err
	}
	return copyTo(d.checkout.Scratch.Root, "index", index, info.ModTime())
}

// copyTo copies and closes a file. The copy keeps its date, by which git knows which entries of an index to doubt.
func copyTo(root *os.Root, name string, from *os.File, date time.Time) error {
	defer from.Close()
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close(), root.Chtimes(name, date, date))
}

// withhold names each path once.
func (d *Draft) withhold(w Withheld) {
	w.Path = d.checkout.Secrets.Mask(w.Path)
	if !d.named[w.Path] {
		d.named[w.Path], d.Withheld = true, append(d.Withheld, w)
	}
}
