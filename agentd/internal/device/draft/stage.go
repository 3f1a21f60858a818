package draft

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto/lazy"
)

// Git only warns of these, and leaves the files out.
var (
	unreadableFolder = lazy.Regexp(`(?m)^warning: could not open directory '(.*)': `)
	refusedName      = lazy.Regexp(`(?m)^Ignoring path (.*)$`)
)

func unreadable(name string) Withheld {
	return Withheld{name, "cannot be read", "Make it readable, remove it, or add it to .gitignore."}
}

func nested(name string) Withheld {
	return Withheld{name, "is a repository inside another", "Remove its .git, move it out of the checkout, or add it to .gitignore."}
}

// status returns what `git status -z` prints, and withholds the folders that it cannot read.
func (d *Draft) status(ctx context.Context) (string, error) {
	args := []string{"--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty", "--"}
	if touched := d.checkout.Touched; touched != nil && len(touched) == 0 {
		return "", nil
	} else if len(touched) <= commits.MaxPathspecs {
		args = append(args, touched...)
	}
	var out, warnings strings.Builder
	err := d.git(ctx, commits.Call{Args: args, Stdout: &out, Stderr: &warnings})
	for _, match := range unreadableFolder().FindAllStringSubmatch(warnings.String(), -1) {
		d.withhold(unreadable(match[1]))
	}
	return out.String(), err
}

// stage is `git add --all`, apart from what is withheld, and reports whether anything differs from
// the last commit. That command alone would stop at the first obstacle, and would store a copy of every
// file that was checked out in the same second as the index, since it cannot trust their dates.
func (d *Draft) stage(ctx context.Context) (changed bool, err error) {
	status, err := d.status(ctx)
	if err != nil {
		return false, err
	}
	twins, err := d.twins(ctx)
	if err != nil {
		return false, err
	}
	var gone, written, tracked, unsettled, added []string
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) < len("XY P") {
			continue
		}
		code, name := entry[:2], entry[3:]
		if code == "??" && d.checkout.Provided != nil && d.checkout.Provided(path.Join(d.prefix, name)) {
			continue
		}
		info, err := d.checkout.Tree.Lstat(name)
		if _, isSubmodule := d.links[name]; isSubmodule || code[1] == ' ' {
			if err == nil && info.Mode().IsRegular() && code[0] != 'D' {
				added = append(added, name)
			}
			continue
		}
		unmerged := strings.Contains(code, "U") || code == "DD" || code == "AA"
		if unmerged {
			d.noteUnmerged(name)
		}
		switch {
		case twins[strings.ToLower(name)] != nil:
			d.spareTwin(ctx, name, twins[strings.ToLower(name)])
		case unmerged && !slices.Contains(d.checkout.Conflicts, name):
			unsettled = append(unsettled, name)
		case code[1] == 'D' && !unmerged, errors.Is(err, fs.ErrNotExist):
			gone = append(gone, name)
		case err == nil && info.Mode()&fs.ModeCharDevice != 0: // an overlay's record of a deletion
			gone = append(gone, name)
		case err != nil || info.Mode()&0o400 == 0:
			d.withhold(unreadable(name))
		case info.IsDir() && unmerged:
			gone = append(gone, name)
		case info.IsDir():
			d.withhold(nested(strings.TrimSuffix(name, "/")))
		case info.Mode()&fs.ModeType&^fs.ModeSymlink != 0:
			d.withhold(Withheld{name, "is neither a file nor a link", "Put the file back, or remove it."})
		case d.checkout.Salvage && info.Size() > maxSalvaged:
			d.withhold(Withheld{name, fmt.Sprintf("is larger than %d MiB", maxSalvaged>>20), ""})
		default:
			written = append(written, name)
			if code[1] == 'M' {
				tracked = append(tracked, name)
			}
		}
	}
	if len(unsettled) > 0 {
		err := commits.Given(d.git, unsettled, "\x00").Do(ctx, "--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", string(d.head))
		if err != nil {
			return false, err
		}
	}
	if err := d.lookUp(ctx, slices.Concat(written, added)); err != nil {
		return false, err
	}
	untouched, err := d.untouched(ctx, tracked)
	if err != nil {
		return false, err
	}
	var staged []string
	large := slices.DeleteFunc(added, func(name string) bool { return !d.isInLFS(name) }) // the task may have added them without git-lfs
	for _, name := range written {
		if w, unfiltered := d.unfiltered(ctx, name); unfiltered {
			d.withhold(w)
		} else if d.isInLFS(name) {
			large = append(large, name)
		} else if !untouched[name] {
			staged = append(staged, name)
		}
	}
	if err := d.updateIndex(ctx, gone, "--force-remove"); err != nil {
		return false, err
	}
	if err := d.updateIndex(ctx, staged, "--add", "--remove", "--replace"); err != nil {
		return false, err
	}
	return status != "", d.stageLFS(ctx, large)
}

// noteUnmerged withholds a conflict that the task has made itself.
func (d *Draft) noteUnmerged(name string) {
	d.Unmerged = append(d.Unmerged, name)
	if !slices.Contains(d.checkout.Conflicts, name) {
		d.withhold(Withheld{name, "is still in conflict", "Resolve it, and then `git add` or `git rm` it."})
	}
}

func (d *Draft) updateIndex(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	var warnings strings.Builder
	err := commits.Given(d.git, paths, "\x00")(ctx, commits.Call{Args: slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"}), Stderr: &warnings})
	for _, match := range refusedName().FindAllStringSubmatch(warnings.String(), -1) {
		d.withhold(Withheld{match[1], "has a name that git refuses", "Rename it."})
	}
	return err
}

// untouched finds the files that only seem modified. One that was committed before its
// attributes, with CRLF line ends for example, differs from its commit as soon as it is checked out.
func (d *Draft) untouched(ctx context.Context, modified []string) (map[string]bool, error) {
	converted := slices.DeleteFunc(modified, func(name string) bool { return !d.attributes[name].converted || d.attributes[name].filter != "" })
	if len(converted) == 0 {
		return nil, nil
	}
	const pristine = "pristine/"
	err := commits.Given(d.git, converted, "\x00").Do(ctx, "checkout-index", "--prefix="+d.checkout.Scratch.Path+"/"+pristine, "-z", "--stdin")
	same := map[string]bool{}
	for _, name := range converted {
		now := Fingerprint(d.checkout.Tree.Root, name)
		same[name] = now != "" && now == Fingerprint(d.checkout.Scratch.Root, path.Join(pristine, name))
	}
	return same, err
}

// Fingerprint changes with a file's content, and with whether it is executable. It is empty if there is no such file.
func Fingerprint(root *os.Root, name string) string {
	file, info, err := OpenFile(root, name)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%.16x %t", hash.Sum(nil), info.Mode()&0o100 != 0)
}
