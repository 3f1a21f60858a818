package script

import (
	"io"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/axcrew/axcrew/proto/lazy"
)

var (
	// interpreters run the file that is their first argument, or their input.
	interpreters = lazy.Regexp(`^(\.|source|(ba|da|z|k)?sh|pwsh|python[\d.]*|node|tsx|ruby|perl|php|lua|Rscript)$`)
	// These are their options that are followed by a program's text, and by some other value.
	takesProgram = lazy.Regexp(`^-[a-z]*c$|^--(eval|command)$`)
	takesValue   = lazy.Regexp(`^-([a-z]*o|[WXIr]|-require|-import|-loader)$`)
	// wrappers run the command that follows their own arguments.
	wrappers    = []string{"env", "exec", "command", "nice", "nohup", "timeout", "xvfb-run", "uv", "poetry", "bundle", "npx"}
	wrappersOwn = lazy.Regexp(`^(-.*|\w+=.*|[\d.]+[smhd]?|run)$`)
)

// maxFolders bounds the working folders that are followed.
const maxFolders = 64

// Runs lists the files that a shell script may run, as programs or through an interpreter. It errs on the side of
// more: a cd may or may not have been taken, and a command's output may be the working folder.
// env has the variables that paths may use, as KEY=VALUE.
func Runs(script string, env ...string) []string {
	f := finder{folders: []string{"."}, settings: &expand.Config{
		Env:      expand.ListEnviron(env...),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error { _, err := io.WriteString(w, "./"); return err },
	}}
	f.read(script)
	slices.Sort(f.files)
	return slices.Compact(f.files)
}

type finder struct {
	settings *expand.Config
	// folders has each that may be the working folder by now.
	folders, files []string
}

func (f *finder) read(script string) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return
	}
	for node := range syntax.Preorder(parsed) {
		statement, _ := node.(*syntax.Stmt)
		if statement == nil {
			continue
		}
		call, _ := statement.Cmd.(*syntax.CallExpr)
		if call == nil {
			continue
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, f.expand(word))
		}
		if len(words) > 0 && interpreters().MatchString(path.Base(words[0])) {
			for _, redirect := range statement.Redirs {
				if redirect.Op == syntax.RdrIn {
					words = append(words, f.expand(redirect.Word))
				}
			}
		}
		f.command(words)
	}
}

func (f *finder) expand(word *syntax.Word) string {
	text, _ := expand.Literal(f.settings, word)
	return text
}

func (f *finder) command(words []string) {
	for len(words) > 0 && slices.Contains(wrappers, path.Base(words[0])) {
		words = words[1:]
		for len(words) > 0 && wrappersOwn().MatchString(words[0]) {
			words = words[1:]
		}
	}
	switch {
	case len(words) == 0 || words[0] == "":
	case len(words) == 2 && words[0] == "cd" && len(f.folders) < maxFolders:
		f.folders = append(f.folders, f.places(words[1])...)
	case words[0] != "./" && interpreters().MatchString(path.Base(words[0])):
		f.interpret(path.Base(words[0]), words[1:])
	case strings.Contains(words[0], "/"):
		f.add(words[0])
	}
}

func (f *finder) interpret(program string, args []string) {
	for ; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case !strings.HasPrefix(word, "-"):
			f.add(word)
			return
		case len(args) == 1:
		case word == "-m" && strings.HasPrefix(program, "python"):
			module := strings.ReplaceAll(args[1], ".", "/")
			f.add(module + ".py")
			f.add(module + "/__main__.py")
			return
		case takesProgram().MatchString(word):
			if strict[program] != nil && args[1] != "" {
				inner := finder{settings: &expand.Config{Env: expand.ListEnviron()}, folders: f.folders} // no variable, so that this ends
				inner.read(args[1])
				f.files = append(f.files, inner.files...)
			}
			return
		case takesValue().MatchString(word):
			args = args[1:]
		}
	}
}

func (f *finder) add(name string) { f.files = append(f.files, f.places(name)...) }

// places returns each path that a name may stand for.
func (f *finder) places(name string) (paths []string) {
	if path.IsAbs(name) {
		return []string{path.Clean(name)}
	}
	for _, folder := range f.folders {
		paths = append(paths, path.Join(folder, name))
	}
	return paths
}
