//go:build linux

package e2e_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

var newSample = flag.String("new-sample", "", "store a home with today's formats as testdata/formats/`NAME`.zip")

const (
	forEver    = "876000h"
	sampleWork = `
- {name: make, artifacts: [kept], run: echo printed; echo content > kept}
- {name: agent, needs: [make], prompt: Remember me, permissions: {shell: ask}, approvalTimeout: ` + forEver + `, ` + secretEnv + `}`
)

var sampleScript = modeltest.Script(modeltest.Shell(`echo ${#TOKEN}`), modeltest.Say("Carried on."))

// A sample is a home with a gateway, a backup, a device and its memory, stopped
// while an agent waited for an approval. Its keys protect nothing. Never change one.
func TestStoredSamplesStillOpen(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, sampleScript)
	if *newSample != "" {
		storeSample(t, model, filepath.Join("testdata/formats", *newSample+".zip"))
	}
	samples, _ := filepath.Glob("testdata/formats/*.zip")
	crewtest.Equal(t, len(samples) > 0, true)
	for _, path := range samples {
		m := unpack(t, path)
		m.Write(".ax/config.yaml", model.Config())
		crewtest.Contains(t, m.Run("ax", "memory"), "a fact to keep")
		crewtest.Contains(t, m.Run("ax", "sessions", "--all"), "Remember me")
		crewtest.Contains(t, m.Run("ax", "secret", "list"), "release token")

		restored := crewtest.NewMachine(t)
		restored.Run("axcrew", "restore", filepath.Join(m.Home, "backup"))
		for _, home := range []*crewtest.Machine{restored, m} {
			crew := crewtest.StartOn(home, "--keep-for", forEver)
			run := crewtest.Decode[[]proto.Run](t, crew.Axcrew("get", "runs", "-o", "json"))[0]
			id := string(run.ID)
			crew.Axcrew("replay", id)
			crewtest.Equal(t, crew.Axcrew("logs", id, "make"), "printed")
			crewtest.Contains(t, crew.Axcrew("artifacts", id, "--download", t.TempDir()), "kept")
			crewtest.Equal(t, pending(t, crew)[0].Detail, "echo ${#TOKEN}")
			if home == m {
				checkJournal(crew, id)
			}
		}
	}
}

// checkJournal connects the sample's device. It has moved, so it is a copy, and gives up the attempt that its journal holds.
func checkJournal(crew *crewtest.Crew, run string) {
	identity, _ := os.ReadFile(filepath.Join(crew.Home, ".ax/crew/device.json"))
	crew.Write(".ax/crew/device.json", regexp.MustCompile(`http://[^"]+`).ReplaceAllString(string(identity), crew.Credentials.URL))
	crew.Start("ax", "crew", "connect").AwaitSaid("attempt=" + run + "/agent/1")
	crew.Start("axcrew", "wait", run).Expect(1, "outcome unknown")
}

func unpack(t *testing.T, path string) *crewtest.Machine {
	archive, err := zip.OpenReader(path)
	crewtest.Must(t, err)
	defer archive.Close()
	m := crewtest.NewMachine(t)
	crewtest.Must(t, os.CopyFS(m.Home, archive))
	return m
}

func storeSample(t *testing.T, model *modeltest.Server, path string) {
	crew := crewtest.Start(t)
	crew.Write(".ax/config.yaml", model.Config())
	crew.Run("ax", "memory", "add", "--global", "a fact to keep")
	crew.StartWithInput(secretValue, "ax", "secret", "set", "release", "token").Expect(0)
	crew.Run("ax", "crew", "pair", crew.Axcrew("invite"), "--name", "sample")
	daemon := crew.Start("ax", "crew", "connect")
	crew.Submit(sampleWork).AwaitApproval(1)
	crew.Axcrew("backup", "backup")
	crew.Run("ax", "sessions", "--all")
	for _, p := range []*crewtest.Process{crew.Gateway, daemon} {
		p.Signal(os.Interrupt)
		p.Expect(0)
	}
	for _, scratch := range []string{".axcrew/gateway/ballast", ".ax/crew/reserve", ".ax/crew/sandbox", ".ax/config.yaml"} {
		crewtest.Must(t, os.RemoveAll(filepath.Join(crew.Home, scratch)))
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	crewtest.Must(t, errors.Join(archive.AddFS(os.DirFS(crew.Home)), archive.Close(), os.MkdirAll(filepath.Dir(path), 0o755)))
	crewtest.Must(t, os.WriteFile(path, data.Bytes(), 0o644))
}
