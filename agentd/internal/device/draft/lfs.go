package draft

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"

	"github.com/axcrew/axcrew/agentd/commits"
)

// lfsFilter is one that a draft applies itself, so that it needs no git-lfs, and copies nothing into the checkout.
const lfsFilter = "lfs"

func (d *Draft) isInLFS(name string) bool {
	if d.attributes[name].filter != lfsFilter {
		return false
	}
	info, err := d.checkout.Tree.Lstat(name)
	return err == nil && info.Mode().IsRegular()
}

// stageLFS puts pointers to files in the index.
func (d *Draft) stageLFS(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	var texts, modes []string
	for i, name := range names {
		text, mode, err := d.clean(name)
		if err != nil {
			return err
		}
		file := "pointer-" + strconv.Itoa(i)
		if err := d.checkout.Scratch.WriteFile(file, []byte(text), 0o600); err != nil {
			return err
		}
		texts, modes = append(texts, path.Join(d.checkout.Scratch.Path, file)), append(modes, mode)
	}
	ids, err := commits.Given(d.git, texts, "\n").IDs(ctx, "hash-object", "-w", "--no-filters", "--stdin-paths")
	if err != nil {
		return err
	}
	versions := map[string]commits.Version{}
	for i, id := range ids {
		versions[names[i]] = commits.Version{Mode: modes[i], ID: string(id)}
	}
	return d.git.Set(ctx, versions)
}

// clean returns what a tree has for a file: a pointer, unless the file is empty or is one already.
func (d *Draft) clean(name string) (text, mode string, err error) {
	file, info, err := OpenFile(d.checkout.Tree.Root, name)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	if mode = "100644"; info.Mode()&0o100 != 0 {
		mode = "100755"
	}
	start, err := io.ReadAll(io.NewSectionReader(file, 0, commits.MaxPointerBytes))
	if _, isPointer := commits.ParsePointer(start); isPointer || len(start) == 0 || err != nil {
		return string(start), mode, err
	}
	p, err := commits.PointerTo(file)
	d.cleaned[p] = name
	return p.Text(), mode, err
}

// openContent finds a pointer's content in the work tree, or where the task's own git-lfs has put it.
func (d *Draft) openContent(p commits.Pointer) (*os.File, fs.FileInfo, error) {
	if name, found := d.cleaned[p]; found {
		return OpenFile(d.checkout.Tree.Root, name)
	}
	return OpenFile(d.top.Root, path.Join(d.gitDir, "lfs", p.Path()))
}

// inspectContent objects to the edits whose pointers lead to a secret, and notes the content of the others.
func (d *Draft) inspectContent(ctx context.Context, edits []commits.Edit, objections map[int]Withheld) error {
	if _, err := d.top.Lstat(path.Join(d.gitDir, "lfs")); err != nil && len(d.cleaned) == 0 {
		return nil
	}
	pointers, err := d.git.Pointers(ctx, newBlobs(edits))
	if err != nil {
		return err
	}
	for i, edit := range edits {
		p, isPointer := pointers[edit.After.ID]
		if !isPointer || d.contents[p] {
			continue
		}
		switch secret, err := d.secretIn(p); {
		case errors.Is(err, os.ErrNotExist): // the task has only the pointer
		case err != nil:
			return err
		case secret != "":
			objections[i] = holdsSecret(edit.Path, secret)
		default:
			d.contents[p] = true
		}
	}
	return nil
}

func (d *Draft) secretIn(p commits.Pointer) (string, error) {
	file, _, err := d.openContent(p)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if d.checkout.Secrets.Empty() {
		return "", nil
	}
	found, err := d.checkout.Secrets.Count(file, p.Size)
	return found.Beyond(nil), err
}
