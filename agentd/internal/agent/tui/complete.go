package tui

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

type completer struct {
	dir      string
	commands func() []string
}

// complete returns what can be added to a draft that ends in part of a command or of an @file, and the choices if there are several.
func (c completer) complete(draft string) (rest string, choices []string) {
	word := draft[strings.LastIndexAny(draft, " \n")+1:]
	if name, ok := strings.CutPrefix(word, "@"); ok {
		var folder string
		folder, word = path.Split(name)
		entries, _ := os.ReadDir(filepath.Join(c.dir, folder)) // no folder, no choices
		for _, e := range entries {
			if choices = append(choices, e.Name()); e.IsDir() {
				choices[len(choices)-1] += "/"
			}
		}
	} else if word == draft && strings.HasPrefix(word, "/") {
		choices = slices.Sorted(slices.Values(c.commands()))
	}
	choices = slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, word) })
	if len(choices) == 0 {
		return "", nil
	}
	common := []rune(choices[0])
	for !strings.HasPrefix(choices[len(choices)-1], string(common)) { // sorted, so the two ends differ most
		common = common[:len(common)-1]
	}
	if len(choices) == 1 {
		choices = nil
	}
	return strings.TrimPrefix(string(common), word), choices
}
