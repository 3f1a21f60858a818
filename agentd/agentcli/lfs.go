package agentcli

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// scratchLFS are git settings with which git-lfs writes to the sandbox's temporary folder.
// It still reads the repository's content, since it looks for that beside any alternate objects.
const scratchLFS = `[filter "lfs"]
process = "GIT_ALTERNATE_OBJECT_DIRECTORIES=\"$(git rev-parse --git-path objects)\" git -c lfs.storage=\"$TMPDIR/lfs\" lfs filter-process"
`

// divertLFS lets `git status` and `git diff` work in a repository whose git folder commands cannot write to:
// git-lfs stores each file that git asks it about. Other repositories keep their own stores, which their commits need.
func divertLFS(spec *sandbox.Spec, root string) {
	gitDir := cmp.Or(pointedTo(root, ".git", "gitdir: "), resolveFrom(root, ".git"))
	if _, err := exec.LookPath("git-lfs"); err != nil || gitDir == "" {
		return
	}
	const file = ".config/git/scratch-lfs"
	spec.HomeFiles[file] = []byte(scratchLFS)
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(gitDir)
	// Variables beat the repository's own settings. The second pattern is for its submodules.
	spec.Env = append(spec.Env, "GIT_CONFIG_COUNT=2")
	for i, pattern := range []string{literal, literal + "/"} {
		spec.Env = append(spec.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=includeIf.gitdir:%s.path", i, pattern), fmt.Sprintf("GIT_CONFIG_VALUE_%d=~/%s", i, file))
	}
}
