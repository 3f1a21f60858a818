package crewtest

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// StartRegistry returns the address of an image registry in this process.
func StartRegistry(t testing.TB) string {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// ShellLayer has this machine's /bin/sh with its libraries, and nothing else.
func ShellLayer(t testing.TB) v1.Layer {
	t.Helper()
	libraries, _ := exec.Command("ldd", "/bin/sh").Output() // it may need none
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, file := range append(regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1), "/bin/sh") {
		content, err := os.ReadFile(file)
		Must(t, err)
		Must(t, archive.WriteHeader(&tar.Header{Name: file[1:], Mode: 0o755, Size: int64(len(content))}))
		_, err = archive.Write(content)
		Must(t, err)
	}
	Must(t, archive.Close())
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data.Bytes())), nil })
	Must(t, err)
	return layer
}

// PushImage gives a tag to an image of one layer.
func PushImage(t testing.TB, tag string, layer v1.Layer, config v1.Config, options ...remote.Option) {
	t.Helper()
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	Must(t, err)
	image, err = mutate.AppendLayers(image, layer)
	Must(t, err)
	ref, err := name.NewTag(tag, name.Insecure)
	Must(t, err)
	Must(t, remote.Write(ref, image, options...))
}
