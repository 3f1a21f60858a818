package local

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"
)

// gitShell returns the sh of Git for Windows, which puts Git's other tools on its own PATH.
// Git's installer leaves it off the user's, where bash is WSL's launcher.
var gitShell = sync.OnceValues(func() (string, error) {
	core, err := exec.CommandContext(context.Background(), "git", "--exec-path").Output() // GIT/mingw64/libexec/git-core
	if err == nil {
		top := filepath.Join(strings.TrimSpace(string(core)), "..", "..", "..")
		if shell, err := exec.LookPath(filepath.Join(top, "bin", "sh.exe")); err == nil {
			return shell, nil
		}
	}
	return "", errors.New("a script needs the bash of Git for Windows, which was not found. Install that, or set `shell: pwsh`")
})

// shellEscapes are those that Git's programs undo in a quoted argument. In any other they would expand wildcards and single quotes.
var shellEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// suspended returns a command that starts suspended. Git's shell finds the programs that are named as on Unix.
func suspended(ctx context.Context, dir string, argv []string) (*exec.Cmd, error) {
	attr := &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	program := argv[0]
	switch {
	case program == "sh" || program == "bash" || strings.HasPrefix(program, "/"):
		var err error
		if program, err = gitShell(); err != nil {
			return nil, err
		}
		attr.CmdLine = `"` + program + `" -c "exec \"$@\"" sh`
		for _, word := range argv {
			attr.CmdLine += ` "` + shellEscapes.Replace(word) + `"`
		}
	case strings.ContainsAny(program, `/\`) && !filepath.IsAbs(program):
		program = filepath.Join(dir, program)
	}
	process := exec.CommandContext(ctx, program, argv[1:]...)
	process.SysProcAttr = attr
	return process, nil
}
