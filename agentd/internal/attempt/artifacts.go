package attempt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/agentd/internal/secret"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

const (
	maxArtifacts = 10_000
	// transfers is how many artifacts move at once.
	transfers = 4
)

// receiveArtifacts puts those of each need in a folder of that task's name.
func (a *Attempt) receiveArtifacts() error {
	if a.Handover == nil || len(a.Handover.Inputs) == 0 {
		return nil
	}
	root, err := a.inTask(exchangeTarget)
	if err != nil {
		return err
	}
	defer root.Close()
	group, ctx := errgroup.WithContext(a.ctx)
	group.SetLimit(transfers)
	for _, input := range a.Handover.Inputs {
		var work proto.Work
		data, err := a.courier().Bytes(ctx, proto.ObjectWork, input.WorkName())
		if err == nil {
			err = json.Unmarshal(data, &work)
		}
		if err != nil {
			return cmp.Or(group.Wait(), fmt.Errorf("cannot list the artifacts of %s: %w", input.Task, err))
		}
		for _, artifact := range work.Artifacts {
			group.Go(func() error {
				err := pairing.SaveArtifact(root, path.Join(artifactsDir, input.Task), artifact, func(file *os.File) error {
					return a.courier().Get(ctx, proto.ObjectBlob, artifact.SHA256, file)
				})
				if err != nil {
					return fmt.Errorf("cannot get the artifact %s of %s: %w", artifact.Path, input.Task, err)
				}
				return nil
			})
		}
	}
	return group.Wait()
}

// sendArtifacts uploads the files that match the task's globs.
func (a *Attempt) sendArtifacts(ctx context.Context, work *proto.Work, succeeded bool) error {
	if len(a.Task.Artifacts) == 0 {
		return nil
	}
	root, err := a.inTask(a.workingFolder())
	if err != nil {
		return err
	}
	defer root.Close()
	paths, err := matchArtifacts(root, a.Task.Artifacts)
	if err != nil {
		return err
	}
	if len(paths) == 0 && succeeded {
		return fmt.Errorf("no file matches its artifacts: %s", strings.Join(a.Task.Artifacts, ", "))
	}
	artifacts := make([]proto.Artifact, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for i, name := range paths {
		group.Go(func() (err error) {
			if artifacts[i], err = a.sendArtifact(ctx, root, name); err != nil {
				return fmt.Errorf("the artifact %s cannot be handed on: %w", name, err)
			}
			return nil
		})
	}
	if err = group.Wait(); err == nil {
		work.Artifacts = artifacts
	}
	return err
}

// matchArtifacts lists plain files, and links to plain files inside root. A folder stands for all that it holds.
func matchArtifacts(root *os.Root, globs []string) ([]string, error) {
	found := map[string]bool{}
	add := func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if !utf8.ValidString(name) {
			return fmt.Errorf("the name of the artifact %q is not UTF-8. Put it in an archive", name)
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() && proto.IsRelativePath(name) {
			found[name] = true
		}
		if len(found) > maxArtifacts {
			return fmt.Errorf("more than %d files match its artifacts. Put them in an archive", maxArtifacts)
		}
		return nil
	}
	for _, glob := range globs {
		if glob = path.Clean(glob); glob != "." && !proto.IsRelativePath(glob) {
			return nil, fmt.Errorf("the artifact %q is not inside the working folder", glob)
		}
		walked := map[string]bool{}
		err := doublestar.GlobWalk(root.FS(), glob, func(name string, entry fs.DirEntry) error {
			if !entry.IsDir() {
				return add(name, entry, nil)
			}
			covered := walked[path.Dir(name)]
			if walked[name] = true; covered {
				return nil
			}
			return fs.WalkDir(root.FS(), name, add)
		}, doublestar.WithNoFollow())
		if err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}

func (a *Attempt) sendArtifact(ctx context.Context, root *os.Root, name string) (proto.Artifact, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a `debug` task could have made it a pipe since
	if err != nil {
		return proto.Artifact{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return proto.Artifact{}, err
	}
	if len(a.secrets) > 0 {
		finder := secret.NewFinder(a.secrets)
		_, err := io.Copy(finder, io.MultiReader(strings.NewReader(name+"\n"), file))
		if ref, found := finder.Found(); found {
			err = errors.New("it holds the value of the secret " + ref.String() + ", so it stays on the device")
		}
		if err != nil {
			return proto.Artifact{}, err
		}
	}
	sha, err := a.courier().Put(ctx, proto.ObjectBlob, "", file)
	return proto.Artifact{Task: a.Task.Name, Path: name, Size: info.Size(), SHA256: sha, Executable: info.Mode()&0o100 != 0}, err
}
