//go:build linux && release

// Package release_test installs a release in each way that users do, on throwaway machines, and uses it.
// It needs root, and the tools that `task release:test` installs.
package release_test

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

var (
	dist = flag.String("dist", "", "test the release in this `folder`, and build none")
	// version is the release's, without its v.
	version string
	// source is a git repository of the working tree's files, with sourceTag on its one commit.
	source string
)

const sourceTag = "v0.9.1"

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // these tests mostly wait
	flag.Parse()
	work, err := os.MkdirTemp("", "axcrew-release-")
	if err != nil {
		log.Fatal(err)
	}
	if err = prepare(work); err == nil {
		m.Run()
	}
	if _ = os.RemoveAll(work); err != nil {
		log.Fatal(err)
	}
}

func prepare(work string) error {
	crewtest.Root, _ = filepath.Abs("../..")
	source = filepath.Join(work, "source")
	err := shell(`mkdir "$1" && git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -xoC "$1" &&
		cd "$1" && git init -q && git add -Af && git -c user.name=Test -c user.email=test@example.com commit -qm Test && git tag "$2"`, source, sourceTag)
	if err == nil && *dist == "" {
		*dist = filepath.Join(work, "dist")
		err = buildForThisMachine(filepath.Join(work, "goreleaser.yaml"))
	}
	if err != nil {
		return err
	}
	var metadata struct{ Version string }
	err = readYAML(filepath.Join(*dist, "metadata.json"), &metadata)
	version = metadata.Version
	return err
}

// buildForThisMachine makes a snapshot of only this machine's axcrew and ax. It leaves out the
// release's compiler settings, so that the build cache has every package already.
func buildForThisMachine(configFile string) error {
	var config map[string]any
	if err := readYAML(filepath.Join(crewtest.Root, "deploy/release/goreleaser.yaml"), &config); err != nil {
		return err
	}
	delete(config, "env")
	config["dist"] = *dist
	for _, section := range []string{"builds", "archives", "nfpms"} {
		config[section] = slices.DeleteFunc(config[section].([]any), func(entry any) bool {
			return strings.HasPrefix(entry.(map[string]any)["id"].(string), "desktop")
		})
	}
	for _, build := range config["builds"].([]any) {
		build.(map[string]any)["targets"] = []string{"linux_" + runtime.GOARCH}
	}
	data, _ := yaml.Marshal(config)
	if err := os.WriteFile(configFile, data, 0o600); err != nil {
		return err
	}
	return shell(`goreleaser release --snapshot --config "$1"`, configFile)
}

func shell(script string, args ...string) error {
	cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir = crewtest.Root
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return nil
}

func readYAML(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return yaml.Unmarshal(data, into)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	crewtest.Must(t, err)
	return string(data)
}

// artifact names the release's file for this machine.
func artifact(extension string) string {
	return "axcrew_" + version + "_linux_" + runtime.GOARCH + extension
}
