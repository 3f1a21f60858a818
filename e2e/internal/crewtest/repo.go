package crewtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo is a git repository of a test's own.
type Repo struct {
	Dir string
	t   testing.TB
}

// NewRepo returns a repository whose one commit has the files, given as names and contents in turn.
func NewRepo(t testing.TB, files ...string) Repo {
	t.Helper()
	r := Repo{t.TempDir(), t}
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Git("config", "user.name", "Test Submitter")
	r.Git("config", "user.email", "submitter@example.com")
	r.Commit(files...)
	return r
}

// Git runs git, and returns what it prints, trimmed.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.Dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Commit writes and commits files, given as names and contents in turn, and returns the commit.
func (r Repo) Commit(files ...string) string {
	r.t.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(r.Dir, files[i])
		Must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(r.t, os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
	r.Git("add", "--all")
	r.Git("-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message", "Change files")
	return r.Git("rev-parse", "HEAD")
}

// Clone clones the repository with the given flags.
func (r Repo) Clone(flags ...string) Repo {
	r.t.Helper()
	clone := Repo{r.t.TempDir(), r.t}
	clone.Git(append([]string{"clone", "--quiet", "--config=user.name=Test Submitter", "--config=user.email=submitter@example.com", "file://" + r.Dir, "."}, flags...)...)
	return clone
}

// Pull runs `axcrew pull` in a repository, and returns the new branch.
func (c *Crew) Pull(r Repo, args ...string) string {
	c.t.Helper()
	return c.In(r.Dir).Run("axcrew", append([]string{"pull"}, args...)...)
}

// In returns the same machine, with commands starting in dir.
func (m *Machine) In(dir string) *Machine {
	moved := *m
	moved.Dir = dir
	return &moved
}
