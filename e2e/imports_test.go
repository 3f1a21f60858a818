package e2e_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const modulePath = "github.com/axcrew/axcrew/"

// mayImport lists, for each folder, the packages of other folders that it may
// import. "x/..." is x and all below it. The package events alone is the event types.
var mayImport = map[string][]string{
	"proto":   {},
	"events":  {"proto/..."},
	"dag":     {"proto/...", "events"},
	"pairing": {"proto/..."},
	"crewd":   {"proto/...", "events/...", "dag/...", "pairing/...", "desktop/ui"},
	"agentd":  {"proto/...", "events", "pairing/..."},
	"desktop": {"proto/...", "events", "pairing/...", "crewd/client"},
	"deploy":  {},
	"docs":    {},
	"e2e":     {"..."},

	// Only the programs join the gateway and the device. Commands run git on a person's machine, as a device does.
	"crewd/client":                    {"agentd/commits"},
	"crewd/crewcli":                   {"agentd/commits"},
	"crewd/crewcli/internal/worktree": {"agentd/commits"},
	"crewd/cmd/axcrew":                {"agentd/..."},
	"agentd/cmd/ax":                   {"crewd/crewcli", "crewd/client"},
}

func matchesAny(patterns []string, pkg string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "...")
		return pkg == pattern || wild && strings.HasPrefix(pkg+"/", prefix)
	})
}

// goFile is a file of the module, for whatever system.
type goFile struct {
	path, pkg string
	imports   []string
	syntax    *ast.File
}

// productFiles reads the files itself, and not through `go list`, so that it sees
// every system's, and so that `go test` knows when a cached result is stale.
func productFiles(t *testing.T) []goFile {
	t.Helper()
	var files []goFile
	root := os.DirFS("..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file := goFile{path: name, pkg: path.Dir(name)}
		if file.syntax, err = parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.SkipObjectResolution); err != nil {
			return err
		}
		for _, spec := range file.syntax.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			file.imports = append(file.imports, imported)
		}
		files = append(files, file)
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	return files
}

func TestFoldersImportOnlyWhatTheyMay(t *testing.T) {
	for _, file := range productFiles(t) {
		folder, _, _ := strings.Cut(file.pkg, "/")
		allowed, known := mayImport[folder]
		if !known {
			t.Errorf("%s is in a folder that has no import rule", file.path)
		}
		allowed = slices.Concat(allowed, mayImport[file.pkg], []string{folder + "/..."})
		for _, imported := range file.imports {
			if pkg, ours := strings.CutPrefix(imported, modulePath); ours && !matchesAny(allowed, pkg) {
				t.Errorf("%s may not import %s", file.path, pkg)
			}
		}
	}
}

func TestWingsOfAgentdImportOneWay(t *testing.T) {
	const wings = "agentd/internal/"
	knows := map[string][]string{
		"sandbox": {"sandbox/..."},
		"agent":   {"agent/...", "sandbox", "sandbox/egress", "sandbox/hostfs"},
		"device":  {"..."},
		// The settings have a section for the cluster.
		"agent/config": {"sandbox/substrate"},
	}
	for _, file := range productFiles(t) {
		pkg, inside := strings.CutPrefix(file.pkg, wings)
		if !inside {
			continue
		}
		wing, _, _ := strings.Cut(pkg, "/")
		for _, imported := range file.imports {
			other, ours := strings.CutPrefix(imported, modulePath+wings)
			if ours && !matchesAny(slices.Concat(knows[wing], knows[pkg]), other) {
				t.Errorf("%s may not import %s", file.path, other)
			}
		}
	}
}

func TestClientsLinkNoServerCode(t *testing.T) {
	importsOf := map[string][]string{}
	for _, file := range productFiles(t) {
		importsOf[modulePath+file.pkg] = append(importsOf[modulePath+file.pkg], file.imports...)
	}
	client := []string{"proto/...", "events", "pairing", "crewd/client", "agentd/commits"}
	server := []string{
		"github.com/nats-io/nats-server/...", "github.com/nats-io/nats.go/...", "go.etcd.io/bbolt/...",
		"github.com/danielgtaylor/huma/...", "github.com/go-chi/...",
	}
	for start, allowed := range map[string][]string{
		"crewd/client": client,
		// To check a workflow offline takes the language and the graph checks.
		"crewd/crewcli": slices.Concat(client, []string{"crewd/crewcli/...", "crewd/internal/manifest/...", "crewd/internal/calendar", "dag", "dag/expr", "dag/matrix", "dag/internal/..."}),
	} {
		linked := []string{modulePath + start}
		for i := 0; i < len(linked); i++ {
			for _, imported := range importsOf[linked[i]] {
				if pkg, ours := strings.CutPrefix(imported, modulePath); ours && !matchesAny(allowed, pkg) || matchesAny(server, imported) {
					t.Errorf("%s links %s, through %s", start, imported, linked[i])
				} else if !slices.Contains(linked, imported) {
					linked = append(linked, imported)
				}
			}
		}
		if len(linked) == 1 {
			t.Errorf("there is no package %s", start)
		}
	}
}

func TestDagHasNoIOClockRandomnessOrGoroutines(t *testing.T) {
	pure := []string{
		"bytes", "cmp", "container/...", "encoding/json", "errors", "fmt", "iter", "maps", "math", "math/bits", "reflect", "regexp",
		"slices", "sort", "strconv", "strings", "time", "unicode/...", modulePath + "...",
		"github.com/expr-lang/expr/ast", "github.com/expr-lang/expr/file", "github.com/expr-lang/expr/parser", "github.com/dustin/go-humanize",
	}
	impure := []string{
		"time.Now", "time.Since", "time.Until", "time.After", "time.AfterFunc", "time.Sleep", "time.Tick", "time.NewTimer", "time.NewTicker",
		"time.Local", "time.LoadLocation", "humanize.Time", "fmt.Print", "fmt.Printf", "fmt.Println",
		"proto.NewRunID", "proto.NewDeviceID", "proto.NewTokenID", "proto.NewInvitationID",
	}
	for _, file := range productFiles(t) {
		if !matchesAny([]string{"dag/..."}, file.pkg) {
			continue
		}
		for _, imported := range file.imports {
			if !matchesAny(pure, imported) {
				t.Errorf("%s imports %s, which is not known to be pure", file.path, imported)
			}
		}
		for node := range ast.Preorder(file.syntax) {
			switch node := node.(type) {
			case *ast.GoStmt:
				t.Errorf("%s starts a goroutine", file.path)
			case *ast.SelectorExpr:
				if pkg, ok := node.X.(*ast.Ident); ok && slices.Contains(impure, pkg.Name+"."+node.Sel.Name) {
					t.Errorf("%s uses %s.%s", file.path, pkg.Name, node.Sel.Name)
				}
			}
		}
	}
}
