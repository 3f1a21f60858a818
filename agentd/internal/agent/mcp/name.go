package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	maxName, maxServerName = 64, 24
	// lister is the tool of ours that lists a server's.
	lister = "list_tools"
)

// prefix begins the names of a server's tools, and of no other's.
func prefix(server string) string {
	name := legal(server)
	if name != server || len(name) > maxServerName || strings.Contains(name+"_", "__") {
		name = marked(strings.ReplaceAll(name, "_", "-"), server, maxServerName)
	}
	return "mcp__" + name + "__"
}

// toolName suits every provider. It depends on no other tool, so rules that name it keep their meaning.
func toolName(server, own string) string {
	name := prefix(server) + legal(own)
	if legal(own) != own || len(name) > maxName || own == lister {
		return marked(name, own, maxName)
	}
	return name
}

func legal(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') {
			return r
		}
		return '_'
	}, name)
}

// marked ends a name that had to be changed with a hash of the original.
func marked(name, original string, limit int) string {
	mark := fmt.Sprintf("_%.4x", sha256.Sum256([]byte(original)))
	return name[:min(len(name), limit-len(mark))] + mark
}
