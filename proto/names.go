package proto

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
)

// IsBranch reports whether git takes name as a branch's, and cannot take it for anything else.
func IsBranch(name string) bool {
	badPart := func(part string) bool {
		return part == "" || strings.HasPrefix(part, ".") || strings.HasSuffix(part, ".lock")
	}
	return len(name) <= 255 && name != "HEAD" && name != "@" && !strings.HasPrefix(name, "-") && !strings.HasSuffix(name, ".") &&
		!strings.Contains(name, "..") && !strings.Contains(name, "@{") && !strings.ContainsAny(name, ` ~^:?*[\`) &&
		!strings.ContainsFunc(name, unicode.IsControl) && !slices.ContainsFunc(strings.Split(name, "/"), badPart)
}

// IsRelativePath reports whether a slash-separated path names something inside a folder, and outside any .git.
func IsRelativePath(path string) bool {
	isGit := func(part string) bool { return strings.EqualFold(part, ".git") }
	return path != "." && fs.ValidPath(path) && !slices.ContainsFunc(strings.Split(path, "/"), isGit)
}

// IsRelativeFolder is [IsRelativePath] for a path as people write one. It can be the folder itself.
func IsRelativeFolder(dir string) bool {
	dir = path.Clean(dir)
	return dir == "." || IsRelativePath(dir) && !strings.Contains(dir, `\`)
}

// IsWorkspacePath reports whether a workspace can be at a path: one that is absolute, and not the sandbox's own.
func IsWorkspacePath(path string) bool {
	relative, absolute := strings.CutPrefix(path, "/")
	top, _, _ := strings.Cut(relative, "/")
	return absolute && IsRelativePath(relative) && !slices.Contains([]string{"ax", "bin", "dev", "etc", "lib", "lib64", "proc", "sys", "usr"}, top)
}
