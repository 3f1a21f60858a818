//go:build linux

package image

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// layerOf takes files as NAME, links as NAME->TARGET and hard links as NAME=>TARGET.
func layerOf(t *testing.T, entries string) v1.Layer {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for entry := range strings.FieldsSeq(entries) {
		header, content := tar.Header{Name: entry, Mode: 0o4755, Size: 7}, "content"
		for arrow, kind := range map[string]byte{"->": tar.TypeSymlink, "=>": tar.TypeLink} {
			if from, to, is := strings.Cut(entry, arrow); is {
				header, content = tar.Header{Name: from, Linkname: to, Typeflag: kind}, ""
			}
		}
		must(t, archive.WriteHeader(&header))
		_, err := io.WriteString(archive, content)
		must(t, err)
	}
	must(t, archive.Close())
	return static.NewLayer(data.Bytes(), types.DockerUncompressedLayer)
}

func TestPull(t *testing.T) {
	outside := t.TempDir()
	var cuts atomic.Int32
	for title, c := range map[string]struct {
		layers []string
		arch   string
		// spoil changes a layer on its way.
		spoil func([]byte) []byte
		want  string
	}{
		"deletions":     {layers: []string{"a/old a/b/old gone kept", "a/b/new a/.wh..wh..opq .wh.gone /same=>kept"}, want: "files: a/b/new kept same."},
		"replaced link": {layers: []string{"a->" + outside + "/a", "a"}, want: "files: a."},
		"dots":          {layers: []string{"a/../../x"}, want: "outside the image's root"},
		"through link":  {layers: []string{"a->" + outside, "a/x"}, want: "escapes"},
		"hard link":     {layers: []string{"a=>../config.json"}, want: "outside the image's root"},
		"too large":     {layers: []string{strings.Repeat("a ", 300)}, want: "more than the 1.0 MiB"},
		"architecture":  {layers: []string{"a"}, arch: "s390x", want: "is for linux/s390x"},
		"wrong digest":  {layers: []string{"a"}, spoil: func(b []byte) []byte { return bytes.Replace(b, []byte("content"), []byte("CONTENT"), 1) }, want: "checksum"},
		"always cut":    {layers: []string{"a"}, spoil: func(b []byte) []byte { return b[:515] }, want: "unexpected EOF"},
		"cut once": {layers: []string{"a b"}, want: "files: a b.", spoil: func(b []byte) []byte {
			if cuts.Add(1) == 1 {
				return b[:1024]
			}
			return b
		}},
	} {
		t.Run(title, func(t *testing.T) {
			store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				answer := httptest.NewRecorder()
				store.ServeHTTP(answer, r)
				body := answer.Body.Bytes()
				if c.spoil != nil && bytes.Contains(body, []byte("ustar")) {
					body = c.spoil(body)
				}
				maps.Copy(w.Header(), answer.Header())
				w.WriteHeader(answer.Code)
				_, _ = w.Write(body)
			}))
			defer server.Close()
			if c.arch == "" {
				c.arch = runtime.GOARCH
			}
			made, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: c.arch})
			must(t, err)
			for _, entries := range c.layers {
				made, err = mutate.AppendLayers(made, layerOf(t, entries))
				must(t, err)
			}
			address := server.Listener.Addr().String()
			tag, err := name.NewTag(address + "/test:1")
			must(t, err)
			must(t, remote.Write(tag, made))

			rules, _ := egress.ParseRules([]string{"*", address})
			if _, err := Find(tag.String(), rules[:1]); err == nil {
				t.Error("a registry on loopback was allowed without being listed")
			}
			source, err := Find(tag.String(), rules)
			must(t, err)
			source.Anonymous = true
			digest, err := source.Resolve(t.Context())
			must(t, err)
			dir, got := t.TempDir(), "files:"
			if err := source.Pull(t.Context(), digest, dir, 1<<20); err != nil {
				got = err.Error()
			} else {
				must(t, fs.WalkDir(os.DirFS(filepath.Join(dir, rootDir)), ".", func(name string, entry fs.DirEntry, err error) error {
					if info, _ := entry.Info(); info.Mode().IsRegular() && info.Mode()&fs.ModeSetuid == 0 {
						got += " " + name
					}
					return err
				}))
			}
			if left, _ := os.ReadDir(outside); !strings.Contains(got+".", c.want) || len(left) > 0 {
				t.Errorf("got %q and %v outside, want %q", got, left, c.want)
			}
		})
	}
}
