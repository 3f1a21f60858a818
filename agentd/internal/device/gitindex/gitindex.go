// Package gitindex reads and adjusts git's index, where running git would cost too much. It knows version 2, which
// git writes unless a feature needs a later one. See gitformat-index(5).
package gitindex

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"os"
)

const (
	signature  = "DIRC\x00\x00\x00\x02"
	headerSize = len(signature) + 4

	// Where an entry has each of these.
	modeAt, uidAt, gidAt, idAt, flagsAt, nameAt = 24, 28, 32, 40, 60, 62
)

// walk visits each entry, and returns what follows the last. It reports false for another version, or a damaged index.
func walk(index []byte, visit func(entry []byte)) (rest []byte, ok bool) {
	if len(index) < headerSize || !bytes.HasPrefix(index, []byte(signature)) {
		return nil, false
	}
	rest = index[headerSize:]
	for range binary.BigEndian.Uint32(index[len(signature):]) {
		length := bytes.IndexByte(rest[min(nameAt, len(rest)):], 0)
		if length < 0 {
			return nil, false
		}
		size := nameAt + length
		visit(rest[:size])
		rest = rest[min(size+8-size%8, len(rest)):]
	}
	return rest, len(rest) >= sha1.Size
}

// An Entry is a file or a submodule. One that is in conflict has an entry for each side.
type Entry struct {
	Path        string
	ID          [sha1.Size]byte
	IsSubmodule bool
}

// Read visits each entry of an index file, in order. A commit that has no files may have no index either.
func Read(file string, visit func(Entry)) error {
	const submoduleMode = 0o160000
	index, err := os.ReadFile(file)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, ok := walk(index, func(entry []byte) {
		visit(Entry{string(entry[nameAt:]), [sha1.Size]byte(entry[idAt:]), binary.BigEndian.Uint32(entry[modeAt:]) == submoduleMode})
	})
	if !ok {
		return errors.New("git has written an index that is not of version 2")
	}
	return nil
}

// IsUnmarked reports whether an index is sure to mark no file as assume-unchanged or skip-worktree.
// Skip-worktree needs a later version, and a split index has its entries elsewhere.
func IsUnmarked(index []byte) bool {
	const assumeUnchanged = 0x80
	marked := false
	rest, ok := walk(index, func(entry []byte) { marked = marked || entry[flagsAt]&assumeUnchanged != 0 })
	return ok && !marked && !bytes.Contains(rest, []byte("link"))
}

// SetOwner changes, in place, whom each file is noted to belong to. If it reports false, index is of no more use.
func SetOwner(index []byte, uid, gid int) bool {
	_, ok := walk(index, func(entry []byte) {
		binary.BigEndian.PutUint32(entry[uidAt:], uint32(uid))
		binary.BigEndian.PutUint32(entry[gidAt:], uint32(gid))
	})
	if ok {
		end := len(index) - sha1.Size
		sum := sha1.Sum(index[:end])
		copy(index[end:], sum[:])
	}
	return ok
}
