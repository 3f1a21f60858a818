//go:build linux && root

package e2e_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestFullDiskKeepsHistoryReadableAndRecovers(t *testing.T) {
	t.Parallel()
	m := crewtest.NewMachine(t)
	crewtest.Must(t, syscall.Mount("tmpfs", m.Home, "tmpfs", 0, "size=128m"))
	t.Cleanup(func() { crewtest.Must(t, syscall.Unmount(m.Home, syscall.MNT_DETACH)) })
	crew := crewtest.StartOn(m)
	laptop, file := crew.Join("laptop", ""), crew.File("- {name: a, run: echo from before}")
	old := crew.SubmitFile(file)
	old.Expect(proto.RunCompleted)
	running := crew.Submit(`- {name: a, run: "` + crewtest.Hold + `; seq 100000"}`)
	running.AwaitOutput("a", "holding")
	crewtest.Eventually(t, func() bool {
		info, err := os.Stat(filepath.Join(m.Home, ".axcrew/gateway/ballast"))
		return err == nil && info.Size() == 8<<20
	})

	// The task's output finds the disk full, and is there in the end all the same.
	filler := filepath.Join(m.Home, "filler")
	crewtest.Equal(t, errors.Is(os.WriteFile(filler, make([]byte, 128<<20), 0o600), syscall.ENOSPC), true)
	laptop.Release()
	running.Expect(proto.RunCompleted)
	crewtest.Equal(t, strings.Count(running.Logs("a"), "\n"), 100_000)

	crew.Gateway.Kill()
	crew.Restart()
	crewtest.Equal(t, old.Logs("a"), "from before")
	status, body := crew.HTTP(crew.Credentials.Token, "POST /api/runs", crewtest.Workflow(joins(1)))
	crewtest.Equal(t, status, http.StatusServiceUnavailable)
	crewtest.Contains(t, body, "disk is nearly full")
	crewtest.Must(t, os.Remove(filler))
	crew.SubmitFile(file).Expect(proto.RunCompleted)
}

func TestUploadLargerThanTheDiskFailsOnlyItsTask(t *testing.T) {
	t.Parallel()
	m := crewtest.NewMachine(t)
	crewtest.Must(t, syscall.Mount("tmpfs", m.Home, "tmpfs", 0, "size=150m"))
	t.Cleanup(func() { crewtest.Must(t, syscall.Unmount(m.Home, syscall.MNT_DETACH)) })
	crew, repo := crewtest.StartOn(m), crewtest.NewRepo(t, "a", "1")
	crew.Join("laptop", "")
	run := crew.Submit("- {name: a, artifacts: [f], run: truncate -s 160M f}")
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("a").Reason, "the gateway has no room")

	// Uploads that do not say their size are stopped as they grow.
	var uploads sync.WaitGroup
	for line := range 3 {
		uploads.Go(func() {
			address := fmt.Sprintf("%s/api/sources/%032d/%040d?sha256=%064d", crew.Credentials.URL, line, 1, 1)
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, address, io.LimitReader(rand.Reader, 160<<20))
			req.Header.Set("Authorization", "Bearer "+crew.Credentials.Token)
			if resp, err := http.DefaultClient.Do(req); err == nil { // or it has hung up on the rest
				_ = resp.Body.Close()
				if resp.StatusCode != http.StatusRequestEntityTooLarge {
					t.Errorf("got %s", resp.Status)
				}
			}
		})
	}
	uploads.Wait()
	crewtest.Eventually(t, func() bool {
		var disk syscall.Statfs_t
		return syscall.Statfs(m.Home, &disk) == nil && disk.Bavail*uint64(disk.Bsize) > 125<<20
	})
	crew.Submit("- {name: a, artifacts: [a], run: echo 2 > a}", "--repo", repo.Dir).Expect(proto.RunCompleted)
}

func TestArtifactsGiveWayWhenNoRunCanStart(t *testing.T) {
	t.Parallel()
	m := crewtest.NewMachine(t)
	crewtest.Must(t, syscall.Mount("tmpfs", m.Home, "tmpfs", 0, "size=240m"))
	t.Cleanup(func() { crewtest.Must(t, syscall.Unmount(m.Home, syscall.MNT_DETACH)) })
	crew := crewtest.StartOn(m, "--keep-for", "1m")
	crew.Join("laptop", "")
	small := crew.Submit("- {name: a, artifacts: [f], run: echo small > f; echo said}")
	small.Expect(proto.RunCompleted)
	crew.Submit("- {name: a, artifacts: [f], run: truncate -s 90M f}").Expect(proto.RunCompleted)
	crewtest.Must(t, os.WriteFile(filepath.Join(m.Home, "filler"), make([]byte, 90<<20), 0o600))
	crew.Gateway.AwaitSaid("the disk is too full for runs to start")
	crew.Submit("- name: join").Expect(proto.RunCompleted)
	crewtest.Equal(t, small.Logs("a"), "said")
}

// A killed process proves nothing about flushing, since the page cache outlives it. The system calls do.
func TestLogIsFlushedBeforeTheReply(t *testing.T) {
	t.Parallel()
	m, trace := crewtest.NewMachine(t), filepath.Join(t.TempDir(), "trace")
	m.Via = []string{"strace", "-D", "-f", "-y", "-s", "2000", "-e", "trace=write,pwrite64,fsync,fdatasync", "-o", trace}
	crew := crewtest.StartOn(m)
	status, body := crew.HTTP(crew.Credentials.Token, "POST /api/runs", crewtest.Workflow("- name: a"))
	crewtest.Equal(t, status, http.StatusCreated)
	id := string(crewtest.Decode[proto.Run](t, body).ID)

	var calls string
	crewtest.Eventually(t, func() bool {
		data, _ := os.ReadFile(trace)
		calls = string(data)
		return strings.Contains(calls, "201 Created")
	})
	// A call that another thread interrupts is shown in two lines, and has returned only with the second.
	written := regexp.MustCompile(`(?m)^\d+ +pwrite64\(\d+<[^>]*/LOG/msgs/\d+\.blk>.*` + id).FindStringIndex(calls)
	crewtest.Equal(t, written != nil, true)
	between := calls[written[1] : written[1]+strings.Index(calls[written[1]:], "201 Created")]
	flush := regexp.MustCompile(`(?m)^(\d+) +fsync\(\d+<[^>]*/LOG/msgs/\d+\.blk>(.*)`).FindStringSubmatch(between)
	crewtest.Equal(t, flush != nil, true)
	returned := strings.HasSuffix(flush[2], "= 0") || regexp.MustCompile(`(?m)^`+flush[1]+` +<\.\.\. fsync resumed>.*= 0`).MatchString(between)
	crewtest.Equal(t, returned, true)
}
