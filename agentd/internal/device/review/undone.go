package review

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"hash/maphash"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// addUndone writes each version of a file, among the commits, that has a line which a reviewer would not see otherwise.
func (p *Patch) addUndone(ctx context.Context, repo Repo, base, head proto.CommitID, ids []proto.CommitID) error {
	histories, err := readHistories(ctx, repo.Git, base, head, ids)
	if err != nil {
		return err
	}
	unseen, err := findUnseen(ctx, repo.Git, histories)
	if err != nil {
		return err
	}
	for len(unseen) > 0 {
		round := map[string]commits.Version{}
		for name, versions := range unseen {
			round[name], unseen[name] = versions[0], versions[1:]
		}
		maps.DeleteFunc(unseen, func(_ string, versions []commits.Version) bool { return len(versions) == 0 })
		for len(round) > 0 {
			if err := p.addVersions(ctx, repo, base, takeCompatible(round)); err != nil {
				return err
			}
		}
	}
	return nil
}

// history has a file's versions that a reviewer knows, and the others, the latest first.
type history struct {
	path           string
	known, between []commits.Version
}

// readHistories returns those of the files that have a version which is neither the base's nor the head's.
func readHistories(ctx context.Context, git commits.Git, base, head proto.CommitID, ids []proto.CommitID) (histories []*history, err error) {
	edits, err := git.EditsIn(ctx, ids)
	if err != nil {
		return nil, err
	}
	net, err := git.EditsBetween(ctx, base, head)
	if err != nil {
		return nil, err
	}
	last := map[string]commits.Version{}
	for _, edit := range net {
		last[edit.Path] = edit.After
	}
	byPath := map[string]*history{}
	for _, edit := range edits {
		h := byPath[edit.Path]
		if h == nil {
			h = &history{path: edit.Path, known: []commits.Version{edit.Before[0], last[edit.Path]}}
			byPath[edit.Path], histories = h, append(histories, h)
		}
		if edit.After.IsFile() && !slices.Contains(h.known, edit.After) {
			h.between = slices.Insert(h.between, 0, edit.After)
		}
	}
	return slices.DeleteFunc(histories, func(h *history) bool { return len(h.between) == 0 }), nil
}

// findUnseen returns, by path, the versions between that have a line which no known or later version has.
func findUnseen(ctx context.Context, git commits.Git, histories []*history) (map[string][]commits.Version, error) {
	type step struct {
		*history
		version commits.Version
	}
	var (
		steps []step
		ids   []string
	)
	for _, h := range histories {
		for _, version := range slices.Concat(h.known, h.between) {
			if version.IsFile() {
				steps, ids = append(steps, step{h, version}), append(ids, version.ID)
			}
		}
	}
	var current *history
	unseen, lines := map[string][]commits.Version{}, lineSet{seed: maphash.MakeSeed()}
	return unseen, git.Read(ctx, ids, func(_ string, content *io.LimitedReader) error {
		s := steps[0]
		steps = steps[1:]
		if s.history != current {
			current, lines.hashes = s.history, map[uint64]bool{}
		}
		grew, err := lines.add(content)
		if grew && !slices.Contains(s.known, s.version) {
			unseen[s.path] = append(unseen[s.path], s.version)
		}
		return err
	})
}

type lineSet struct {
	seed   maphash.Seed
	hashes map[uint64]bool
}

// add reports whether any of a text's lines is new. One that is too large to show as text always is.
func (s lineSet) add(text *io.LimitedReader) (grew bool, err error) {
	if text.N > maxForcedText {
		_, err := io.Copy(io.Discard, text)
		return true, err
	}
	for reader := bufio.NewReader(text); err == nil || errors.Is(err, bufio.ErrBufferFull); {
		var line []byte
		line, err = reader.ReadSlice('\n')
		line = bytes.TrimSpace(line)
		if hash := maphash.Bytes(s.seed, line); len(line) > 0 && !s.hashes[hash] {
			s.hashes[hash], grew = true, true
		}
	}
	if errors.Is(err, io.EOF) {
		return grew, nil
	}
	return grew, err
}

// takeCompatible removes files from the set, and returns them, so that one tree can hold them: none is another's folder.
func takeCompatible(files map[string]commits.Version) map[string]commits.Version {
	taken := map[string]commits.Version{}
	for name, version := range files {
		inFile := false
		for dir := path.Dir(name); dir != "." && !inFile; dir = path.Dir(dir) {
			_, inFile = files[dir]
		}
		if !inFile {
			taken[name] = version
		}
	}
	maps.DeleteFunc(files, func(name string, _ commits.Version) bool { return taken[name].Exists() })
	return taken
}

// addVersions writes how some versions of files differ from the base, as undone.
func (p *Patch) addVersions(ctx context.Context, repo Repo, base proto.CommitID, versions map[string]commits.Version) error {
	dir, err := os.MkdirTemp("", "axcrew-review-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	git := repo.Git.Env("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if err := git.Do(ctx, "read-tree", string(base)); err != nil {
		return err
	}
	if err := git.Set(ctx, versions); err != nil {
		return err
	}
	tree, err := git.ID(ctx, "write-tree")
	if err != nil {
		return err
	}
	first := len(p.Files)
	_, err = p.addOwn(ctx, repo, base, tree)
	for i := first; i < len(p.Files); i++ {
		p.Files[i].Status = proto.FileUndone
	}
	return err
}
