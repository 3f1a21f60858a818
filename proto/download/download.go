// Package download saves the objects that a gateway sends, and checks their hashes.
package download

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/progress"
)

// Copy writes a downloaded object to w, and then checks its hash: against
// its name if that is its hash, and otherwise against the one that came with it.
func Copy(w io.Writer, resp *http.Response, kind proto.ObjectKind, name string) error {
	hash := sha256.New()
	body := progress.Reader(resp.Request.Context(), resp.Body, resp.ContentLength)
	defer body.Close()
	if _, err := io.Copy(io.MultiWriter(w, hash), body); err != nil {
		return err
	}
	want := strings.Trim(strings.TrimPrefix(resp.Header.Get("ETag"), "W/"), `"`)
	if kind == proto.ObjectBlob || kind == proto.ObjectContent {
		want = name
	}
	if hex.EncodeToString(hash.Sum(nil)) != want {
		return proto.Errorf(proto.CodeInternal, "the %s %s arrived damaged", kind, name).WithHint("Check the gateway's disk, and any proxy in front of it.")
	}
	return nil
}

// Save is [Copy] into a file, replacing what an earlier try left there.
func Save(to *os.File, resp *http.Response, kind proto.ObjectKind, name string) error {
	if err := to.Truncate(0); err != nil {
		return err
	}
	return Copy(io.NewOffsetWriter(to, 0), resp, kind, name)
}

// SaveArtifact creates an artifact's file under a folder of root, and has fill write it. If that fails, no file is left.
func SaveArtifact(root *os.Root, folder string, a proto.Artifact, fill func(*os.File) error) error {
	if _, err := filepath.Localize(a.Path); err != nil || !proto.IsRelativePath(a.Path) { // Windows takes a backslash for a slash.
		return fmt.Errorf("%.200q is not a path inside a folder", a.Path)
	}
	name, mode := path.Join(folder, a.Path), os.FileMode(0o644)
	if a.Executable {
		mode = 0o755
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if a.Link != "" {
		return saveLink(root, folder, a)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = cmp.Or(fill(file), file.Close()); err != nil {
		_ = root.Remove(name)
	}
	return err
}

// saveLink makes a link only if it stays in the folder. Its text alone shows that, as long as
// it goes up before it goes down, and from a place that is not itself reached through a link.
func saveLink(root *os.Root, folder string, a proto.Artifact) error {
	target := path.Join(path.Dir(a.Path), a.Link)
	inside := a.Link == path.Clean(a.Link) && !path.IsAbs(a.Link) && !strings.ContainsAny(a.Link, `\:`) && (target == "." || proto.IsRelativePath(target))
	for dir := path.Dir(a.Path); inside && dir != "."; dir = path.Dir(dir) {
		info, err := root.Lstat(path.Join(folder, dir))
		inside = err == nil && info.IsDir()
	}
	if !inside {
		return fmt.Errorf("the link %.200q leads outside its folder", a.Path)
	}
	return root.Symlink(a.Link, path.Join(folder, a.Path))
}
