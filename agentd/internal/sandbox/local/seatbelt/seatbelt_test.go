package seatbelt

import (
	"slices"
	"strings"
	"testing"
)

func TestAWorkspaceInAHiddenFolderIsAllowedAgainByTheSameWords(t *testing.T) {
	const workspace = `/Users/me/.ax/work/%s") (allow default`
	argv := Profile{Writable: []string{workspace}, Hidden: []string{"/Users/me/.ax"}, Protected: []string{workspace + "/.git"}}.Wrapper()
	if want := []string{"-DP0=/Users/me/.ax", "-DP1=" + workspace, "-DP2=" + workspace + "/.git", "--"}; !slices.Equal(argv[3:], want) {
		t.Errorf("the parameters are %q", argv[3:])
	}
	rest := argv[2]
	for _, rule := range []string{
		`(deny file-read* file-write* (subpath (param "P0")))`, `(allow file-read* file-write* (subpath (param "P1")))`,
		`(deny file-write* (subpath (param "P2")))`, "(allow file-read-metadata)",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing, or too early, in:\n%s", rule, argv[2])
		}
	}
	if text := argv[2]; strings.Contains(text, "/Users") || strings.Contains(text, "%!") || strings.Count(text, "(") != strings.Count(text, ")") {
		t.Errorf("the profile is malformed:\n%s", text)
	}
}

func TestTheLoopbackOpensOnlyAsFarAsAsked(t *testing.T) {
	one, all := Profile{Ports: []int{8081}}.Wrapper()[2], Profile{Ports: []int{AnyPort}}.Wrapper()[2]
	if !strings.Contains(one, `(remote ip "localhost:8081")`) || strings.Contains(one, ":*") {
		t.Errorf("one port gives:\n%s", one)
	}
	if !strings.Contains(all, `(remote ip "localhost:*")`) || !strings.Contains(all, `network-inbound (local ip "localhost:*")`) {
		t.Errorf("any port gives:\n%s", all)
	}
}
