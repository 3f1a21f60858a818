package workspace

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/axcrew/axcrew/proto"
)

// isFolderLink reports whether an entry is a link to a folder inside root.
func isFolderLink(root *os.Root, name string, entry fs.DirEntry) bool {
	if entry.Type() != fs.ModeSymlink {
		return false
	}
	info, err := root.Stat(name)
	return err == nil && info.IsDir() && proto.IsRelativePath(name)
}

// findLinks returns the targets of the artifacts that can stay links, since they lead to others. Any
// other link to a file travels as a copy of it, and one to a folder is left out of the names.
func findLinks(root *os.Root, names []string) (travelling []string, links map[string]string) {
	links, sent := map[string]string{}, map[string]bool{".": true}
	for _, name := range names {
		if target, err := root.Readlink(name); err == nil {
			links[name] = path.Clean(filepath.ToSlash(target))
		}
		for ; !sent[name]; name = path.Dir(name) {
			sent[name] = true
		}
	}
	leadsToSent := func(name string) bool {
		const maxHops = 40
		at, rest := path.Dir(name), strings.Split(links[name], "/")
		for hops := 0; len(rest) > 0 && sent[at] && hops < maxHops; {
			at, rest = path.Join(at, rest[0]), rest[1:]
			if target, isLink := links[at]; isLink {
				at, rest, hops = path.Dir(at), append(strings.Split(target, "/"), rest...), hops+1
			}
		}
		return len(rest) == 0 && sent[at]
	}
	kept := map[string]string{}
	for name, target := range links {
		if utf8.ValidString(target) && !strings.ContainsAny(target, `\:`) && leadsToSent(name) {
			kept[name] = target
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return links[name] != "" && kept[name] == "" && !isFile(root, name) }), kept
}
