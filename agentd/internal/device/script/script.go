// Package script says how a task's script is run, and which files it runs in turn.
package script

import (
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/axcrew/axcrew/proto"
)

// strict has the options with which a shell stops at the first command that fails.
var strict = map[string][]string{
	"sh": {"-e"}, "dash": {"-e"}, "bash": {"-eo", "pipefail"}, "zsh": {"-eo", "pipefail"}, "ksh": {"-eo", "pipefail"},
}

// strictPowerShell runs a file until a cmdlet or a program fails, and ends with the code that the file gives to exit.
const strictPowerShell = "$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true; & '%s'; exit $LASTEXITCODE"

var powerShellQuotes = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")

// Name returns a name for a script's file that a command cannot have put a link at.
func Name(shell string) string {
	name := "script-" + rand.Text()[:12]
	if shell == proto.ShellPowerShell { // which runs no other kind of file
		name += ".ps1"
	}
	return name
}

// Command returns the command that runs a script, once that is saved as file. The
// script's own #! line chooses the program, and otherwise the task's shell does.
func Command(script, shell, file string) []string {
	if program := interpreter(script); program != nil {
		for i, word := range program {
			if options, isShell := strict[path.Base(word)]; isShell {
				for i+1 < len(program) && len(program[i+1]) > 2 && strings.HasPrefix(program[i+1], "--") { // bash wants these first
					i++
				}
				return slices.Concat(program[:i+1], options, program[i+1:], []string{file})
			}
		}
		return append(program, file)
	}
	switch shell {
	case proto.ShellPOSIX:
		return []string{"sh", "-e", file}
	case proto.ShellPowerShell:
		return []string{"pwsh", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command", fmt.Sprintf(strictPowerShell, powerShellQuotes.Replace(file))}
	}
	return []string{"sh", "-c", `command -v bash >/dev/null && exec bash -eo pipefail "$0"; ` + withoutBash(script), file}
}

// interpreter returns the words of a script's #! line, or nil.
func interpreter(script string) []string {
	first, _, _ := strings.Cut(strings.TrimLeft(script, "\ufeff \t\r\n"), "\n")
	line, named := strings.CutPrefix(first, "#!")
	if words := strings.Fields(line); named && len(words) > 0 {
		return words
	}
	return nil
}

// bashBuiltins are commands that sh would not find, or would take for something else.
var bashBuiltins = []string{"source", "shopt", "pushd", "popd", "mapfile", "readarray", "declare", "typeset", "let", "[[", "select"}

// withoutBash returns what sh does with the script in "$0": run it, if it would do as bash does, or else say so.
func withoutBash(script string) string {
	const refuse = `echo 'ax: this script needs bash, which is not installed here. Install it, or write the script for sh and set "shell: sh".' >&2; exit 127`
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		return refuse
	}
	pipes := false
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			pipes = pipes || node.Op == syntax.Pipe
		case *syntax.CallExpr:
			if len(node.Args) > 0 && slices.Contains(bashBuiltins, node.Args[0].Lit()) {
				return refuse
			}
		}
	}
	if pipes {
		return `(set -o pipefail) 2>/dev/null && exec sh -eo pipefail "$0"; ` + refuse
	}
	return `exec sh -e "$0"`
}
