package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/download"
)

const (
	maxArtifacts = 10_000
	// transfers is how many artifacts move at once.
	transfers = 4
)

// receiveArtifacts puts those of each need in a folder of that task's name.
func (ws *Workspace) receiveArtifacts(ctx context.Context) error {
	if ws.Handover == nil || len(ws.Handover.Inputs) == 0 {
		return nil
	}
	return ws.receive(ctx, ExchangeFolder, ws.Handover.Inputs, func(input proto.AttemptID) string { return path.Join(artifactsDir, input.Task) })
}

// receive puts the artifacts of some attempts in a folder, each attempt's at a place in that.
func (ws *Workspace) receive(ctx context.Context, folder string, inputs []proto.AttemptID, place func(proto.AttemptID) string) error {
	root, err := ws.layout.open(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for _, input := range inputs {
		var work proto.Work
		data, err := ws.gateway().Bytes(ctx, proto.ObjectWork, input.WorkName())
		if err == nil {
			err = json.Unmarshal(data, &work)
		}
		if err != nil {
			return cmp.Or(group.Wait(), fmt.Errorf("cannot list the artifacts of %s: %w", input.Task, err))
		}
		for _, artifact := range work.Artifacts {
			group.Go(func() error {
				err := download.SaveArtifact(root, place(input), artifact, func(file *os.File) error {
					return ws.gateway().Get(ctx, proto.ObjectBlob, artifact.SHA256, file)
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

// sendArtifacts uploads the files that match the task's globs, or else its loose files.
func (d *delivery) sendArtifacts(ctx context.Context) {
	folder, unsent := d.WorkingFolder(), &d.problems
	var (
		names []string
		err   error
	)
	if d.keepsLooseFiles() {
		folder, unsent = d.looseFolder(), &d.omissions
		names, err = d.looseFiles(folder)
		d.omissions = append(d.omissions, d.strandedFiles()...)
	} else if len(d.Task.Artifacts) > 0 {
		var strays []string
		names, strays, err = d.matchFiles(d.Task.Artifacts)
		for _, name := range strays {
			d.omissions = append(d.omissions, name+" is a link to nothing in the working folder")
		}
		if err == nil && len(names) == 0 && d.ending.Result.Cause == "" {
			err = fmt.Errorf("no file matches its artifacts: %s", strings.Join(d.Task.Artifacts, ", "))
		}
	}
	if len(names) > maxArtifacts {
		names, err = names[:maxArtifacts], fmt.Errorf("more than %d files match its artifacts. Put them in an archive", maxArtifacts)
	}
	if err != nil {
		*unsent = append(*unsent, err.Error())
	}
	if len(names) > 0 {
		_ = d.recordWork(ctx) // it is sent again at the end
		*unsent = append(*unsent, d.sendFiles(ctx, folder, names)...)
	}
}

// sendFiles adds files to the work as artifacts, and says why for each that it cannot.
func (d *delivery) sendFiles(ctx context.Context, folder string, names []string) (unsent []string) {
	root, err := d.layout.open(folder)
	if err != nil {
		return []string{err.Error()}
	}
	defer root.Close()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	grace, cancel := d.ending.Hurry()
	defer cancel()
	defer context.AfterFunc(grace, func() { giveUp(errors.New("the task was stopped, and sending it took too long")) })()

	names, links := findLinks(root, names)
	artifacts, failures := make([]proto.Artifact, len(names)), make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(transfers)
	for i, name := range names {
		group.Go(func() error {
			artifact, err := d.sendArtifact(ctx, root, name, links[name])
			artifacts[i] = artifact
			if err != nil {
				failures[i] = cmp.Or(context.Cause(ctx), err)
			}
			return nil
		})
	}
	_ = group.Wait()
	for i, name := range names {
		if failures[i] != nil {
			unsent = append(unsent, fmt.Sprintf("the artifact %q cannot be handed on: %s", d.reporter.Secrets.Mask(name), oneLine(failures[i])))
		} else {
			d.work.Artifacts = append(d.work.Artifacts, artifacts[i])
		}
	}
	return unsent
}

// sendArtifact sends a file, or a link if it is given the link's target.
func (ws *Workspace) sendArtifact(ctx context.Context, root *os.Root, name, link string) (proto.Artifact, error) {
	if err := ctx.Err(); err != nil {
		return proto.Artifact{}, err
	}
	if !utf8.ValidString(name) {
		return proto.Artifact{}, errors.New("its name is not UTF-8. Put it in an archive")
	}
	if secret := ws.reporter.Secrets.CountText(name + "\n" + link).Beyond(nil); secret != "" {
		return proto.Artifact{}, errors.New("its name holds " + secret)
	}
	if link != "" {
		sha, err := ws.gateway().Put(ctx, proto.ObjectBlob, "", strings.NewReader(link))
		return proto.Artifact{Task: ws.Task.Name, Path: name, Size: int64(len(link)), SHA256: sha, Link: link}, err
	}
	file, info, err := draft.OpenFile(root, name)
	if err != nil {
		return proto.Artifact{}, err
	}
	defer file.Close()
	if !ws.reporter.Secrets.Empty() {
		found, err := ws.reporter.Secrets.Count(file, info.Size())
		if err != nil {
			return proto.Artifact{}, err
		}
		if secret := found.Beyond(nil); secret != "" {
			return proto.Artifact{}, errors.New("it holds " + secret)
		}
	}
	sha, err := ws.gateway().Put(ctx, proto.ObjectBlob, "", file)
	return proto.Artifact{Task: ws.Task.Name, Path: name, Size: info.Size(), SHA256: sha, Executable: info.Mode()&0o100 != 0}, err
}
