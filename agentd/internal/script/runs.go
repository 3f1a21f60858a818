package script

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var (
	// interpreters run the file that is their first argument.
	interpreters = regexp.MustCompile(`^(\.|source|(ba|da|z|k)?sh|pwsh|python[\d.]*|node|tsx|ruby|perl|php|lua|Rscript)$`)
	// wrappers run the command that follows their own arguments.
	wrappers       = []string{"env", "exec", "command", "nice", "nohup", "timeout", "xvfb-run", "uv", "poetry", "bundle", "npx"}
	wrappersOwn    = regexp.MustCompile(`^(-.*|\w+=.*|[\d.]+[smhd]?|run)$`)
	programInPlace = regexp.MustCompile(`^-[a-z]*[cm]$|^--(eval|command)$`)
)

// Runs lists the files that a shell script names as programs, or gives to an interpreter. Their
// paths are as it writes them, after any cd. env has the variables that they may use, as KEY=VALUE.
func Runs(script string, env ...string) []string {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	f := finder{settings: &expand.Config{Env: expand.ListEnviron(env...)}}
	f.walk(parsed, ".")
	return f.files
}

type finder struct {
	settings *expand.Config
	files    []string
}

// walk goes through commands that share a working folder, which starts as dir.
func (f *finder) walk(root syntax.Node, dir string) {
	from := func(name string) string {
		if path.IsAbs(name) {
			return path.Clean(name)
		}
		return path.Join(dir, name)
	}
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			if node != root {
				f.walk(node, dir)
				return false
			}
		case *syntax.CallExpr:
			words := make([]string, len(node.Args))
			for i, word := range node.Args {
				words[i], _ = expand.Literal(f.settings, word) // one that takes running a command stays empty
			}
			if len(words) == 2 && words[0] == "cd" {
				dir = from(words[1])
			} else if file := fileRunBy(words); file != "" {
				f.files = append(f.files, from(file))
			}
		}
		return true
	})
}

func fileRunBy(words []string) string {
	for len(words) > 0 && slices.Contains(wrappers, path.Base(words[0])) {
		words = words[1:]
		for len(words) > 0 && wrappersOwn.MatchString(words[0]) {
			words = words[1:]
		}
	}
	switch {
	case len(words) == 0:
	case words[0] != "" && interpreters.MatchString(path.Base(words[0])):
		for _, word := range words[1:] {
			if programInPlace.MatchString(word) {
				break
			}
			if !strings.HasPrefix(word, "-") && word != "pipefail" {
				return word
			}
		}
	case strings.Contains(words[0], "/"):
		return words[0]
	}
	return ""
}
