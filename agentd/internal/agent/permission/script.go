package permission

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

var (
	// wrappers run a command that is among their arguments.
	wrappers = strings.Fields("builtin busybox command doas env exec find flock ionice nice nohup setsid stdbuf sudo time timeout watch xargs")
	// interpreters run shell code that is in an argument, a file or their input.
	interpreters = strings.Fields(". alias bash dash eval ksh sh source trap zsh")
)

// maxWrapped is how far into a wrapper's arguments its command is looked for.
const maxWrapped = 16

// Script returns a need for each thing that a shell script does: every
// command, however deeply nested, every assignment, and every redirection to or from a file.
func Script(script string) []Need {
	s := scan{script: script}
	s.parse(script)
	if len(s.needs) == 0 {
		s.needs = []Need{{Capability: Shell, Subject: script}}
	}
	return s.needs
}

type scan struct {
	script string
	needs  []Need
}

func (s *scan) parse(code string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(code), "")
	// The parser takes a carriage return for a space, and the shell does not.
	if err != nil || strings.Contains(code, "\r") {
		s.add(Need{Subject: code, Unknown: true})
	}
	if err != nil {
		return
	}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.CallExpr:
			s.command(n)
		case *syntax.Redirect:
			s.redirect(n)
		case *syntax.WordIter:
			s.add(Need{Subject: "for " + n.Name.Value})
		case *syntax.DeclClause, *syntax.LetClause, *syntax.TestClause, *syntax.ArithmCmd, *syntax.ArithmExp:
			s.add(Need{Subject: source(n)})
		case *syntax.CStyleLoop, *syntax.CoprocClause:
			s.add(Need{Subject: code, Unknown: true})
		case *syntax.ParamExp:
			if n.Exp != nil || n.Index != nil || n.Slice != nil || n.Excl {
				s.add(Need{Subject: source(n)}) // These can assign.
			}
		}
	}
}

func (s *scan) add(n Need) {
	n.Capability = Shell
	if n.Unknown {
		n.Script = s.script
	}
	s.needs = append(s.needs, n)
}

func (s *scan) command(call *syntax.CallExpr) {
	var shown, words []string
	for _, a := range call.Assigns {
		shown = append(shown, source(a))
	}
	known := len(call.Args)
	for i, w := range call.Args {
		text, ok := literal(w)
		words = append(words, text)
		if !ok {
			known = min(known, i)
		} else if text == "" || strings.ContainsAny(text, " \t\n'\"") {
			text = "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
		}
		shown = append(shown, text)
	}
	n := Need{Subject: strings.Join(shown, " "), Unknown: known < len(words)}
	if known == 0 {
		s.add(n)
		return
	}
	words[0] = path.Base(words[0])
	n.Prefix = strings.Join(words[:known], " ") + " "
	starts := 1
	if slices.Contains(wrappers, words[0]) {
		starts, n.Prefix = min(len(words), maxWrapped), ""
	}
	var code []string
	for i, w := range words[:starts] {
		name := path.Base(w)
		n.Aliases = append(n.Aliases, strings.Join(append([]string{name}, words[i+1:]...), " "))
		if code == nil && slices.Contains(interpreters, name) && (i == 0 || name != ".") {
			n.Unknown, n.Prefix, code = true, "", words[min(i+1, known):known]
		}
	}
	s.add(n)
	if at := slices.IndexFunc(code, isCommandFlag); at >= 0 && at+1 < len(code) {
		s.parse(code[at+1])
	} else if words[0] == "eval" {
		s.parse(strings.Join(code, " "))
	}
}

func isCommandFlag(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c")
}

func (s *scan) redirect(r *syntax.Redirect) {
	target, known := literal(r.Word)
	if r.N != nil && strings.HasPrefix(r.N.Value, "{") { // It assigns to that variable.
		s.add(Need{Subject: r.N.Value + r.Op.String() + target})
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return
	case syntax.DplIn, syntax.DplOut:
		if strings.Trim(target, "0123456789-") == "" {
			return
		}
	case syntax.RdrIn, syntax.RdrOut, syntax.AppOut:
		if target == "/dev/null" {
			return
		}
	default:
	}
	op := r.Op.String() + " "
	s.add(Need{Subject: op + target, Unknown: !known, Prefix: op})
}

// literal returns the value of w, or its source if only running it would tell.
func literal(w *syntax.Word) (string, bool) {
	if braces := *w; syntax.SplitBraces(&braces) && slices.ContainsFunc(braces.Parts, isBraces) {
		return source(w), false
	}
	for _, part := range w.Parts {
		known := false
		switch p := part.(type) {
		case *syntax.Lit:
			known = !pattern.HasMeta(p.Value, 0)
		case *syntax.SglQuoted:
			known = !p.Dollar
		case *syntax.DblQuoted:
			known = !p.Dollar && !slices.ContainsFunc(p.Parts, func(p syntax.WordPart) bool { _, ok := p.(*syntax.Lit); return !ok })
		}
		if !known {
			return source(w), false
		}
	}
	fields, err := expand.Fields(&expand.Config{}, w)
	if err != nil || len(fields) != 1 {
		return source(w), false
	}
	return fields[0], true
}

func isBraces(p syntax.WordPart) bool {
	_, ok := p.(*syntax.BraceExp)
	return ok
}

func source(n syntax.Node) string {
	var b strings.Builder
	_ = syntax.NewPrinter().Print(&b, n) // A Builder does not fail.
	return b.String()
}
