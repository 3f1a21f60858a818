package draft

import (
	"bytes"
	"context"
	"encoding/binary"
	"strings"
	"unicode"
)

// reveal takes off the marks that tell git not to look at a file: assume-unchanged and skip-worktree.
// Only the files that a sparse checkout has left out keep theirs, since those have not been deleted.
func (d *Draft) reveal(ctx context.Context) error {
	if index, err := d.checkout.Scratch.ReadFile("index"); err != nil || isUnmarked(index) {
		return nil
	}
	sparse, _ := d.git.Text(ctx, "config", "--type=bool", "core.sparseCheckout")
	d.git = d.git.Config("core.sparseCheckout", "false")
	entries, err := d.git.List(ctx, "ls-files", "-v", "-z")
	if err != nil {
		return err
	}
	var assumed, skipped []string
	for _, entry := range entries {
		tag, name, _ := strings.Cut(entry, " ")
		if unicode.IsLower(rune(tag[0])) && tag != "m" {
			assumed = append(assumed, name)
		}
		if strings.EqualFold(tag, "s") && (sparse != "true" || d.exists(name)) {
			skipped = append(skipped, name)
		}
	}
	if err := d.updateIndex(ctx, assumed, "--no-assume-unchanged"); err != nil {
		return err
	}
	return d.updateIndex(ctx, skipped, "--no-skip-worktree")
}

func (d *Draft) exists(name string) bool {
	_, err := d.checkout.Tree.Lstat(name)
	return err == nil
}

// isUnmarked reports whether an index is sure to have neither mark, which spares most tasks two runs of git.
// Skip-worktree needs a later version than 2, and a split index has its entries elsewhere.
func isUnmarked(index []byte) bool {
	const headerSize, flagsAt, nameAt, assumeUnchanged = 12, 60, 62, 0x80
	if len(index) < headerSize || !bytes.HasPrefix(index, []byte("DIRC\x00\x00\x00\x02")) {
		return false
	}
	rest := index[headerSize:]
	for range binary.BigEndian.Uint32(index[headerSize-4:]) {
		if len(rest) < nameAt || rest[flagsAt]&assumeUnchanged != 0 {
			return false
		}
		size := nameAt + bytes.IndexByte(rest[nameAt:], 0)
		rest = rest[min(size+8-size%8, len(rest)):]
	}
	return !bytes.Contains(rest, []byte("link"))
}
