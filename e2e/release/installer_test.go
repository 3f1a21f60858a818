//go:build linux && release

package release_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// serve returns the address of a release server on loopback. A file named with ".cut" at its end is sent only in part.
func serve(t *testing.T, files map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := strings.TrimPrefix(r.URL.Path, "/releases/")
		if whole, ok := files[path+".cut"]; ok {
			w.Header().Set("Content-Length", fmt.Sprint(len(whole)))
			_, _ = io.WriteString(w, whole[:len(whole)/2])
		} else if file, ok := files[path]; ok {
			_, _ = io.WriteString(w, file)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/releases"
}

func TestMainJobFromTheInstaller(t *testing.T) {
	t.Parallel()
	releases := serve(t, map[string]string{
		"latest/download/install.sh":                       read(t, source, "deploy/install.sh"),
		"latest/download/SHA256SUMS":                       read(t, *dist, "SHA256SUMS"),
		"download/v" + version + "/" + artifact(".tar.gz"): read(t, *dist, artifact(".tar.gz")),
	})
	user := newHostWith(t, "--mount").newUser()
	sh(user, `export AX_RELEASE_URL="$1"; curl -fsSL "$1/latest/download/install.sh" | sh`, releases)
	checkVersion(t, user, "v"+version)
	address := crewtest.FreeAddress()
	user.Start("axcrew", "up", "--listen", address).AwaitSaid("The gateway is up")
	doMainJob(t, user, user, "http://"+address)
}

// An installer is tried on small made-up releases, whose programs hold only their version.
type installer struct {
	command []string
	// exe ends a program's name, and suffix an archive's.
	exe, suffix string
	pack        func(io.Writer, fstest.MapFS)
}

func installers(t *testing.T) map[string]installer {
	pwsh, err := exec.LookPath("pwsh")
	crewtest.Must(t, err)
	return map[string]installer{
		"sh": {[]string{"sh", filepath.Join(source, "deploy/install.sh")}, "", "_linux_" + runtime.GOARCH + ".tar.gz", func(w io.Writer, files fstest.MapFS) {
			compressed := gzip.NewWriter(w)
			defer compressed.Close()
			archive := tar.NewWriter(compressed)
			defer archive.Close()
			_ = archive.AddFS(files)
		}},
		"PowerShell": {[]string{
			"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "SCRIPT=" + filepath.Join(source, "deploy/install.ps1"), pwsh, "-NoProfile", "-Command",
			`try { Get-Content -Raw $env:SCRIPT | Invoke-Expression } catch { [Console]::Error.WriteLine($_); exit 1 }`,
		}, ".exe", "_windows_amd64.zip", func(w io.Writer, files fstest.MapFS) {
			archive := zip.NewWriter(w)
			defer archive.Close()
			_ = archive.AddFS(files)
		}},
	}
}

func (i installer) archive(version string) string {
	return "download/v" + version + "/axcrew_" + version + i.suffix
}

// release returns the files of a release that is the latest.
func (i installer) release(version string, programs ...string) map[string]string {
	files := fstest.MapFS{}
	for _, program := range programs {
		files[program+i.exe] = &fstest.MapFile{Data: []byte("#!/bin/sh\n# " + version), Mode: 0o755}
	}
	var archive bytes.Buffer
	i.pack(&archive, files)
	sums := fmt.Sprintf("%064d  axcrew-desktop_%s%s\n%x  axcrew_%[2]s%[3]s\n", 0, version, i.suffix, sha256.Sum256(archive.Bytes()))
	return map[string]string{i.archive(version): archive.String(), "download/v" + version + "/SHA256SUMS": sums, "latest/download/SHA256SUMS": sums}
}

const installDir = "my [new] tools"

func (i installer) start(m *crewtest.Machine, env ...string) *crewtest.Process {
	return m.Start("env", append(append(env, "AX_INSTALL_DIR="+installDir), i.command...)...)
}

// expect checks that the folder holds both programs of one version, and nothing else.
func (i installer) expect(t *testing.T, m *crewtest.Machine, version string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(m.Home, installDir))
	crewtest.Must(t, err)
	crewtest.Equal(t, len(entries), 2)
	for _, program := range []string{"axcrew", "ax"} {
		crewtest.Equal(t, read(t, m.Home, installDir, program+i.exe), "#!/bin/sh\n# "+version)
	}
}

func TestInstallerTakesTheLatestOrTheNamedVersion(t *testing.T) {
	t.Parallel()
	for name, i := range installers(t) {
		t.Run(name, func(t *testing.T) {
			files := i.release("1.0.0-rc.1", "axcrew", "ax")
			maps.Copy(files, i.release("2.0.0", "axcrew", "ax"))
			files["latest/download/SHA256SUMS"] = strings.ReplaceAll(files["latest/download/SHA256SUMS"], "\n", "\r\n")
			m, releases := crewtest.NewMachine(t), "AX_RELEASE_URL="+serve(t, files)
			for _, step := range [][2]string{{"v1.0.0-rc.1", "1.0.0-rc.1"}, {"", "2.0.0"}, {"1.0.0-rc.1", "1.0.0-rc.1"}} {
				p := i.start(m, releases+"/", "AX_VERSION="+step[0])
				p.Expect(0)
				crewtest.Contains(t, p.Stdout.String(), "v"+step[1], "not on your PATH")
				i.expect(t, m, step[1])
			}
		})
	}
}

func TestFailedInstallLeavesTheOldOneWhole(t *testing.T) {
	t.Parallel()
	for name, i := range installers(t) {
		t.Run(name, func(t *testing.T) {
			m := crewtest.NewMachine(t)
			i.start(m, "AX_RELEASE_URL="+serve(t, i.release("1.0.0", "axcrew", "ax"))).Expect(0)
			archive, good := i.archive("2.0.0"), i.release("2.0.0", "axcrew", "ax")
			servedWith := func(changes map[string]string) string {
				files := maps.Clone(good)
				maps.Copy(files, changes)
				return "AX_RELEASE_URL=" + serve(t, files)
			}
			otherLine, _, _ := strings.Cut(good["latest/download/SHA256SUMS"], "\n")
			for _, c := range []struct {
				env  []string
				says string
			}{
				{[]string{servedWith(map[string]string{archive: i.release("6.6.6", "axcrew", "ax")[i.archive("6.6.6")]})}, "does not match its checksum"},
				{[]string{servedWith(map[string]string{"latest/download/SHA256SUMS": otherLine})}, "lists no archive"},
				{[]string{servedWith(map[string]string{archive + ".cut": good[archive]})}, "annot download"},
				{[]string{servedWith(i.release("2.0.0", "axcrew"))}, "Nothing was installed"},
				{[]string{servedWith(nil), "AX_VERSION=3.0.0"}, "Check AX_RELEASE_URL and AX_VERSION"},
				{[]string{strings.Replace(servedWith(nil), "http:", "ftp:", 1)}, "not encrypted"},
				{nil, "AX_RELEASE_URL to the address"},
			} {
				i.start(m, c.env...).Expect(1, c.says)
				i.expect(t, m, "1.0.0")
			}
		})
	}
}
