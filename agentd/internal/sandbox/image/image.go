// Package image fetches container images from registries, and unpacks them into folders that can be a sandbox's root.
package image

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

const (
	rootDir, configFile = "root", "config.json"
	// maxTries is how often a download that is cut off is started.
	maxTries = 3
)

// Image is one that has been unpacked.
type Image struct {
	// Root is the folder with its files.
	Root string `json:"-"`
	// Env holds KEY=VALUE pairs.
	Env []string `json:"env"`
	// Command is what the image runs by itself, and Dir where.
	Command []string `json:"command"`
	Dir     string   `json:"dir"`
}

// Open returns the image that [Source.Pull] has put in dir.
func Open(dir string) (Image, error) {
	image := Image{Root: filepath.Join(dir, rootDir)}
	data, err := os.ReadFile(filepath.Join(dir, configFile))
	if err == nil {
		err = json.Unmarshal(data, &image)
	}
	return image, err
}

// Source is an image's place in a registry.
type Source struct {
	// Anonymous leaves the user's registry logins unused.
	Anonymous bool

	ref        name.Reference
	registries []egress.Rule
}

// Find refuses a name that is malformed, or whose registry is not among those allowed. It uses no network.
func Find(text string, registries []egress.Rule) (Source, error) {
	ref, err := name.ParseReference(text)
	if err != nil {
		return Source{}, err
	}
	host, port := ref.Context().RegistryStr(), 443
	if host == name.DefaultRegistry {
		host = "docker.io"
	}
	if bare, digits, err := net.SplitHostPort(host); err == nil {
		host = bare
		port, _ = strconv.Atoi(digits)
	}
	if (egress.Policy{Ceiling: registries}).CheckCeiling(host, port) != nil {
		return Source{}, fmt.Errorf("this device's crew.images setting does not list the registry %s", ref.Context().RegistryStr())
	}
	if isLoopback(host) {
		ref, err = name.ParseReference(text, name.Insecure)
	}
	return Source{ref: ref, registries: registries}, err
}

func isLoopback(host string) bool {
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// Repository is the name without its tag or digest.
func (s Source) Repository() string { return s.ref.Context().Name() }

// Digest returns the SHA-256 that the name gives, in hex, or "" if it has only a tag.
func (s Source) Digest() string {
	hash, _ := v1.NewHash(s.ref.Identifier())
	return hash.Hex
}

// Resolve asks the registry what digest the tag has now.
func (s Source) Resolve(ctx context.Context) (string, error) {
	options, done := s.connect(ctx)
	defer done()
	found, err := remote.Get(s.ref, options...)
	if err != nil {
		return "", s.explain(err)
	}
	return found.Digest.Hex, nil
}

// Pull unpacks the image with a digest into dir, and verifies all of it. It fails if that would take over room bytes.
// After an error, dir may hold anything.
func (s Source) Pull(ctx context.Context, digest, dir string, room int64) error {
	options, done := s.connect(ctx)
	defer done()
	found, err := remote.Image(s.ref.Context().Digest("sha256:"+digest), options...)
	if err != nil {
		return s.explain(err)
	}
	config, err := found.ConfigFile()
	if err != nil {
		return s.explain(err)
	}
	if config.OS != "linux" || config.Architecture != runtime.GOARCH {
		return fmt.Errorf("it is for %s/%s, and this device is linux/%s", config.OS, config.Architecture, runtime.GOARCH)
	}
	layers, err := found.Layers()
	if err != nil {
		return s.explain(err)
	}
	root := filepath.Join(dir, rootDir)
	for try := 1; ; try++ {
		if err = unpack(root, layers, room); err == nil {
			break
		}
		cutOff := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
		if !cutOff || try == maxTries || hostfs.RemoveAll(root) != nil {
			return s.explain(err)
		}
	}
	c := config.Config
	data, err := json.Marshal(Image{Env: c.Env, Command: slices.Concat(c.Entrypoint, c.Cmd), Dir: c.WorkingDir})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, configFile), data, 0o600)
}

// connect lets a registry send this process on to any public host, as for tokens and layers, and to no private one that is not listed.
func (s Source) connect(ctx context.Context) (options []remote.Option, done func()) {
	public, _ := egress.ParseRules([]string{"*"})
	rules := slices.Concat(public, s.registries)
	dial, stop := (&egress.Proxy{Policy: egress.Policy{Allow: rules, Ceiling: rules}}).Dialer(ctx)
	web := &http.Transport{DialContext: dial, TLSHandshakeTimeout: 30 * time.Second, ResponseHeaderTimeout: time.Minute}
	options = []remote.Option{
		remote.WithContext(ctx), remote.WithTransport(encrypted{web}), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}),
	}
	if !s.Anonymous {
		options = append(options, remote.WithAuthFromKeychain(authn.DefaultKeychain))
	}
	return options, func() {
		web.CloseIdleConnections()
		stop()
	}
}

// encrypted refuses plain HTTP beyond loopback. The library would fall back on it for any private address.
type encrypted struct{ http.RoundTripper }

func (e encrypted) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" && !isLoopback(r.URL.Hostname()) {
		return nil, errors.New("only a registry on loopback may speak plain HTTP")
	}
	return e.RoundTripper.RoundTrip(r)
}

func (s Source) explain(err error) error {
	refusal, answered := errors.AsType[*transport.Error](err)
	switch {
	case !answered:
		return err
	case refusal.StatusCode == http.StatusNotFound:
		return fmt.Errorf("it was not found in the registry: %w", err)
	case refusal.StatusCode != http.StatusUnauthorized && refusal.StatusCode != http.StatusForbidden:
		return err
	case s.Anonymous:
		return fmt.Errorf("the registry wants a login, which a run from CI is not given: %w", err)
	}
	return fmt.Errorf("the registry refused the login, or has no such image. Check the device's ~/.docker/config.json: %w", err)
}
