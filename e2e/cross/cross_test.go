//go:build cross

// Package cross type-checks the programs for each system that they are released for.
// Compiling them would take some minutes a system, nearly all of it in the models' SDKs.
package cross

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/axcrew/axcrew/"

type importer func(path string) *types.Package

func (i importer) Import(path string) (*types.Package, error) { return i(path), nil }

func TestProgramsTypeCheckWithoutCgo(t *testing.T) {
	fset, parsed := token.NewFileSet(), map[string]*ast.File{}
	for _, target := range []string{"linux/arm64", "darwin/arm64", "windows/amd64"} {
		system, arch, _ := strings.Cut(target, "/")
		list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap", module+"crewd/cmd/...", module+"agentd/cmd/...")
		list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), t.Output()
		listed, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		checked := map[string]*types.Package{"unsafe": types.Unsafe}
		for packages := json.NewDecoder(bytes.NewReader(listed)); packages.More(); { // each follows those that it imports
			var pkg struct {
				ImportPath, Dir string
				GoFiles         []string
				ImportMap       map[string]string
			}
			if err := packages.Decode(&pkg); err != nil {
				t.Fatal(err)
			}
			var files []*ast.File
			for _, name := range pkg.GoFiles {
				path := filepath.Join(pkg.Dir, name)
				if parsed[path] == nil {
					if parsed[path], err = parser.ParseFile(fset, path, nil, parser.SkipObjectResolution); err != nil {
						t.Fatal(err)
					}
				}
				files = append(files, parsed[path])
			}
			config := types.Config{
				IgnoreFuncBodies: !strings.HasPrefix(pkg.ImportPath, module),
				Importer:         importer(func(path string) *types.Package { return checked[cmp.Or(pkg.ImportMap[path], path)] }),
				Sizes:            types.SizesFor("gc", arch),
				Error:            func(err error) { t.Errorf("%s: %v", target, err) },
			}
			if checked[pkg.ImportPath] == nil {
				checked[pkg.ImportPath], _ = config.Check(pkg.ImportPath, fset, files, nil)
			}
		}
		if checked[module+"agentd/cmd/ax"] == nil || checked[module+"crewd/cmd/axcrew"] == nil {
			t.Errorf("%s: a program was not checked", target)
		}
	}
}
