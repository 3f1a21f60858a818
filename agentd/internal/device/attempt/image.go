package attempt

import (
	"context"
	"fmt"
	"io"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/image"
	"github.com/axcrew/axcrew/proto"
)

// maxImageBytes bounds an image once it is unpacked. So does half of the free disk.
const maxImageBytes = 16 << 30

// onCluster reports whether the task's sandbox is on the device's Substrate cluster.
func (a *Attempt) onCluster() bool { return a.device.Cluster != nil && a.Task.FitsCluster() }

// root returns the task's image as the root of a local sandbox. It is empty if the task has none.
func (a *Attempt) root(ctx context.Context, output io.Writer) (sandbox.Root, error) {
	if a.Task.Image == "" {
		return sandbox.Root{}, nil
	}
	pulled, err := a.pull(ctx, a.Task.Image, output)
	return sandbox.Root{Layers: []string{pulled.Root}, Env: pulled.Env}, err
}

// pull gets an image into the cache, where it stays for as long as the workspace is in use.
func (a *Attempt) pull(ctx context.Context, name string, output io.Writer) (_ image.Image, err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if err != nil {
			err = fmt.Errorf("cannot get the image %s: %w", name, err)
		}
	}()
	source, err := image.Find(name, a.device.Registries)
	if err != nil {
		return image.Image{}, err
	}
	source.Anonymous = a.Submitter.Role == proto.RoleCI
	digest, err := a.pin(ctx, name, source)
	if err != nil {
		return image.Image{}, err
	}
	entry, err := a.device.Cache.Made(ctx, repocache.Recipe{
		Kind: repocache.ImageKind, Key: fmt.Sprintln(digest, source.Anonymous), // CI must not get what took a login
		Waiting: func() { fmt.Fprintf(output, "Waiting for another task, which is pulling %s.\n", name) },
		Make: func(dir string) error {
			fmt.Fprintf(output, "Pulling %s@sha256:%s\n", source.Repository(), digest)
			usage, err := disk.Usage(dir)
			if err != nil {
				return err
			}
			return source.Pull(ctx, digest, dir, int64(min(usage.Free/2, maxImageBytes)))
		},
	})
	if err != nil {
		return image.Image{}, err
	}
	a.workspace.Hold(entry)
	return image.Open(entry.Dir)
}

// pin returns the digest that an image has for the whole run. The first attempts
// to need a tag each propose what they find, and the gateway picks one.
func (a *Attempt) pin(ctx context.Context, name string, source image.Source) (string, error) {
	key := proto.ImagePin(name)
	if digest := source.Digest(); digest != "" {
		return digest, nil
	}
	if digest := a.Images[name]; digest != "" {
		return digest, nil
	}
	found, err := source.Resolve(ctx)
	if err != nil {
		return "", err
	}
	proposal := proto.Report{Base: &proto.RepoCommit{Repo: key, Commit: proto.CommitID(found)}}
	order, err := a.reporter.Await(ctx, proposal, func(order proto.Order) bool { return order.Bases[key] != "" })
	return string(order.Bases[key]), err
}
