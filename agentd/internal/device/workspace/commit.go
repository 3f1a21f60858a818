package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

// draft commits what the checkout has now, in a sandbox with no network or secrets. The draft lasts while use runs.
func (c *checkout) draft(ctx context.Context, answer string, salvage bool, use func(*draft.Draft) error) error {
	scratch := sandbox.Mount{Source: filepath.Join(c.dir, draftDir), Target: draftTarget, Writable: true}
	_ = hostfs.RemoveAll(scratch.Source) // a daemon that died may have left it
	if err := os.Mkdir(scratch.Source, 0o700); err != nil {
		return err
	}
	defer func() { _ = hostfs.RemoveAll(scratch.Source) }()
	scratchRoot, err := os.OpenRoot(scratch.Source)
	if err != nil {
		return err
	}
	defer scratchRoot.Close()
	tree, err := c.layout.open(c.target)
	if err != nil {
		return err
	}
	defer tree.Close()
	box, err := c.openLayout(ctx, c.layout, sandbox.Spec{Mounts: []sandbox.Mount{scratch}})
	if err != nil {
		return err
	}
	defer box.Close()
	d, err := draft.Make(ctx, draft.Checkout{
		Origin: c.Origin, Git: c.gitIn(box), Borrowed: c.PathIn(box, c.objects), Refs: c.outline.Refs, Secrets: c.reporter.Secrets, Salvage: salvage,
		Provided: c.fromSetup(tree, c.target), Touched: c.touched,
		Tree:    draft.Folder{Root: tree, Path: c.PathIn(box, c.target)},
		Scratch: draft.Folder{Root: scratchRoot, Path: box.Path(draftTarget)},
	}, draft.Message{Account: answer, Trailers: fmt.Sprintf("AX-Task: %s\nAX-Device: %s", c.Attempt, c.device.Name)})
	if err != nil {
		return err
	}
	defer d.Close()
	return use(d)
}

// gitIn returns git inside a sandbox. The task could have changed the
// repository's settings and hooks, so that is the only place where it may run.
func (c *checkout) gitIn(box sandbox.Sandbox) commits.Git {
	git := commits.Git(func(ctx context.Context, call commits.Call) error {
		var stderr report.Tail
		exit, err := box.Run(ctx, sandbox.Command{
			Argv: append([]string{"git"}, call.Args...), Dir: c.PathIn(box, c.target), Env: call.Env,
			Stdin: call.Stdin, Stdout: cmp.Or(call.Stdout, io.Discard), Stderr: io.MultiWriter(&stderr, cmp.Or(call.Stderr, io.Discard)),
		})
		if err == nil && exit.Code != 0 {
			err = cmp.Or[error](ctx.Err(), &commits.Error{Code: exit.Code, Stderr: c.reporter.Secrets.Mask(string(stderr))})
		}
		return err
	})
	return git.As(c.Handover.Author).Env("GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+commits.Nowhere, "LC_ALL=C")
}

// describe says what is withheld, as a clause.
func (c *checkout) describe(w draft.Withheld) string {
	text := strings.TrimSpace(w.Path + " " + w.Why)
	if len(c.checkouts) > 1 {
		return "in " + c.repo.Name + ", " + text
	}
	return text
}

// carrier adds what a draft sends to the cache, and uploads it, once.
type carrier struct {
	*checkout
	sent []proto.Object
}

func (c *carrier) Commit(ctx context.Context, id proto.CommitID, write func(io.Writer) error) error {
	return c.once(proto.Object{Kind: proto.ObjectCommit, Name: string(id)}, func() error {
		return c.withFile("*.bundle", func(file *os.File) error {
			if err := write(file); err != nil {
				return err
			}
			err := c.cache.Write(ctx, func() error {
				return c.cache.Git.Unbundle(ctx, io.NewSectionReader(file, 0, proto.MaxObjectBytes), func(proto.CommitID) error { return nil })
			})
			if err == nil {
				_, err = c.gateway().Put(ctx, proto.ObjectCommit, string(id), file)
			}
			return err
		})
	})
}

func (c *carrier) Content(ctx context.Context, p commits.Pointer, content io.Reader) error {
	return c.once(proto.Object{Kind: proto.ObjectContent, Name: p.OID}, func() error {
		if err := c.cache.Store().Copy(p, content); err != nil {
			return err
		}
		file, err := c.cache.Store().Open(p)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = c.gateway().Put(ctx, proto.ObjectContent, p.OID, file)
		return err
	})
}

func (c *carrier) once(object proto.Object, send func() error) error {
	if slices.Contains(c.sent, object) {
		return nil
	}
	err := send()
	if err == nil {
		c.sent = append(c.sent, object)
	}
	return err
}

// withFile lends use an empty file that the task cannot reach.
func (ws *Workspace) withFile(pattern string, use func(*os.File) error) error {
	file, err := os.CreateTemp(ws.dir, pattern)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	return use(file)
}
