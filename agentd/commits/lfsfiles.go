package commits

import (
	"context"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// LFSFile is an entry of the index that is a pointer, under the filter of Git LFS.
type LFSFile struct {
	Path string
	Pointer
	// Unmerged is set for each side of a conflict.
	Unmerged bool
}

// LFSFiles lists them, apart from those that match the patterns.
func (g Git) LFSFiles(ctx context.Context, excluded ...string) (files []LFSFile, err error) {
	args := []string{"ls-files", "--stage", "-z", "--", ":(attr:filter=lfs)"}
	for _, pattern := range excluded {
		if pattern = strings.Trim(pattern, " /"); pattern != "" {
			args = append(args, ":(exclude)"+pattern, ":(exclude)*/"+pattern)
		}
	}
	entries, err := g.List(ctx, args...)
	if err != nil {
		return nil, err
	}
	var blobs []string
	for _, entry := range entries {
		blobs = append(blobs, strings.Fields(entry)[1])
	}
	pointers, err := g.Pointers(ctx, blobs)
	for i, entry := range entries {
		header, path, _ := strings.Cut(entry, "\t")
		if p, isOne := pointers[blobs[i]]; isOne && strings.HasPrefix(header, "100") {
			files = append(files, LFSFile{path, p, !strings.HasSuffix(header, " 0")})
		}
	}
	return files, err
}

// PointersAt returns the files of a commit that are pointers, by their paths.
func (g Git) PointersAt(ctx context.Context, id proto.CommitID) (map[string]Pointer, error) {
	entries, err := g.List(ctx, "ls-tree", "-r", "-z", "--full-tree", string(id))
	if err != nil {
		return nil, err
	}
	var blobs []string
	for _, entry := range entries {
		blobs = append(blobs, strings.Fields(entry)[2])
	}
	pointers, err := g.Pointers(ctx, blobs)
	files := map[string]Pointer{}
	for i, entry := range entries {
		if p, isOne := pointers[blobs[i]]; isOne {
			_, path, _ := strings.Cut(entry, "\t")
			files[path] = p
		}
	}
	return files, err
}

// UsesLFS reports whether a commit has a rule that keeps files in Git LFS.
func (g Git) UsesLFS(ctx context.Context, id proto.CommitID) bool {
	return g.Do(ctx, "grep", "-q", "filter=lfs", string(id), "--", ":(top,glob)**/.gitattributes") == nil
}
