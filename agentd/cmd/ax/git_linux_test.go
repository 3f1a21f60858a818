package main

import (
	"path/filepath"
	"strings"
	"testing"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

// withGitSettings returns a user who has a repository with one commit, and a name only in ~/.gitconfig.
func withGitSettings(t *testing.T, script string) *user {
	t.Parallel()
	u := newUser(t, m.Script(m.Shell(script), m.Say("done")))
	u.put("home/.gitconfig", "\uFEFF[include]\r\npath = more\r\n[core]\r\nexcludesFile = ~/ignored\r\n[http]\r\nextraHeader = private\r\n")
	u.put("home/more", `[user]
		name = "Sam \"S\" #1"
		email = sam@example.com`)
	u.put("home/ignored", "*.swp")
	u.env = []string{"HOME=" + filepath.Join(u.dir, "home"), "XDG_CONFIG_HOME="}
	u.git("init", "-q", "main")
	u.dir = filepath.Join(u.dir, "main")
	u.git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "first", "--allow-empty")
	return u
}

const commitAndShow = `touch a b.swp; git add -A; git commit -qm second; git show --name-only --format='%an <%ae>'; git config -l`

func TestCommitsCarryTheUsersNameAndLeaveOutWhatTheyIgnore(t *testing.T) {
	u := withGitSettings(t, commitAndShow)
	u.git("config", "user.email", "work@example.com")
	u.ax(0, "run", "--allow", "shell", "--allow-commits", "go")
	shown := u.lastRequest().Last()
	if u.wantIn(shown, `Sam "S" #1 <work@example.com>`+"\n\na\n"); strings.Contains(shown, "swp") || strings.Contains(shown, "private") {
		t.Errorf("git printed %s", shown)
	}
}

func TestGitWorksWhereItsFolderLiesOutside(t *testing.T) {
	const plant = `for f in config hooks/pre-commit; do echo planted >> $(git rev-parse --git-path $f) && echo wrote; done; echo x >> .git && echo wrote; `
	for name, add := range map[string][]string{
		"../linked": {"worktree", "add", "-q", "../linked"},
		"inner":     {"-c", "protocol.file.allow=always", "submodule", "add", "-q", "./", "inner"},
	} {
		t.Run(name, func(t *testing.T) {
			u := withGitSettings(t, plant+"touch c; git status -s; "+commitAndShow)
			u.git(add...)
			u.dir = filepath.Join(u.dir, name)
			u.ax(0, "run", "--allow", "shell", "go")
			u.wantIn(u.lastRequest().Last(), "?? c", "Read-only")
			u.ax(0, "run", "--allow", "shell", "--allow-commits", "go")
			shown := u.lastRequest().Last()
			if u.wantIn(shown, "<sam@example.com>\n\na\nc\n"); strings.Contains(shown, "wrote") {
				t.Errorf("the commands printed %s", shown)
			}
		})
	}
}

func TestAFolderCannotClaimAnotherRepository(t *testing.T) {
	u := withGitSettings(t, "git log")
	u.put("../other/.git", "gitdir: ../main/.git\n")
	u.dir = filepath.Join(u.dir, "../other")
	u.ax(0, "run", "--allow", "shell", "go")
	u.wantIn(u.lastRequest().Last(), "not a git repository")
}
