package commits

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/progress"
)

const bundleSignature = "# v2 git bundle\n"

// Bundle writes what it takes to have head, given the commits that it builds on.
// Unlike `git bundle create`, it needs no ref and works in a shallow clone.
func (g Git) Bundle(ctx context.Context, w io.Writer, head proto.CommitID, prerequisites []proto.CommitID) error {
	header, revisions := bundleSignature, string(head)+"\n"
	for _, id := range prerequisites {
		header, revisions = header+"-"+string(id)+"\n", revisions+"^"+string(id)+"\n"
	}
	if _, err := fmt.Fprintf(w, "%s%s HEAD\n\n", header, head); err != nil {
		return err
	}
	return g(ctx, Call{
		Args:  []string{"pack-objects", "--progress", "--revs", "--thin", "--delta-base-offset", "--stdout"},
		Stdin: strings.NewReader(revisions), Stdout: w, Stderr: progress.Git(ctx),
	})
}

// Unbundle adds a bundle's objects to the repository. First it calls provide for each commit that they build on.
func (g Git) Unbundle(ctx context.Context, bundle io.Reader, provide func(proto.CommitID) error) error {
	r := bufio.NewReader(bundle)
	for n := 0; ; n++ {
		line, err := r.ReadSlice('\n')
		text := string(line)
		switch prerequisite, isOne := strings.CutPrefix(strings.TrimSpace(text), "-"); {
		case err != nil || n == 0 && text != bundleSignature || n > 2*proto.MaxHeads:
			return errors.New("the bundle is damaged")
		case text == "\n":
			return g(ctx, Call{Args: []string{"index-pack", "-v", "--stdin", "--fix-thin"}, Stdin: r, Stderr: progress.Git(ctx)})
		case isOne:
			if err := provide(proto.CommitID(prerequisite)); err != nil {
				return err
			}
		}
	}
}

// Download writes the bundle that leads to a commit into an empty file.
type Download func(ctx context.Context, id proto.CommitID, to *os.File) error

// Obtain makes sure that the repository has a commit, downloading only the bundles that it lacks.
func (g Git) Obtain(ctx context.Context, id proto.CommitID, download Download) error {
	underWay := map[proto.CommitID]bool{}
	var obtain func(proto.CommitID) error
	obtain = func(id proto.CommitID) error {
		if g.Has(ctx, id) {
			return nil
		}
		if !id.Valid() || underWay[id] {
			return fmt.Errorf("the bundles that lead to %.40q are damaged", id)
		}
		underWay[id] = true
		file, err := os.CreateTemp("", "axcrew-*.bundle")
		if err != nil {
			return err
		}
		defer os.Remove(file.Name())
		defer file.Close()
		if err := download(ctx, id, file); err != nil {
			return err
		}
		return g.Unbundle(ctx, io.NewSectionReader(file, 0, proto.MaxObjectBytes), obtain)
	}
	return obtain(id)
}

// Some lists paths for a message, and counts those beyond the first twenty.
func Some(paths []string) string {
	const most = 20
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}
