package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
)

// readConstants returns the values of the typed string constants in a package's source, by type.
func readConstants(dir string) (map[string][]any, error) {
	files, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	if len(files) == 0 {
		return nil, fmt.Errorf("there is no package in %s. Run this from the root of the module", dir)
	}
	constants := map[string][]any{}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 {
				continue
			}
			typ, named := spec.Type.(*ast.Ident)
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && named && typ.IsExported() && literal.Kind == token.STRING {
				value, _ := strconv.Unquote(literal.Value)
				constants[typ.Name] = append(constants[typ.Name], value)
			}
		}
	}
	return constants, nil
}
