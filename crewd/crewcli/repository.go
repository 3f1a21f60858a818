package crewcli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
)

// A repository keeps its workflows in workflowFolder, in files with one of workflowExtensions.
var (
	workflowFolder     = filepath.Join(".ax", "workflows")
	workflowExtensions = []string{".yaml", ".yml"}
)

// findWorkflow returns the path of .ax/workflows/NAME.yaml at the top of the repository that holds dir,
// or in dir if none does. It is empty if there is no such file.
func findWorkflow(ctx context.Context, dir, name string) string {
	top := topOf(ctx, dir)
	for _, ext := range workflowExtensions {
		path := filepath.Join(top, workflowFolder, name+ext)
		if _, err := os.Lstat(path); err == nil || errors.Is(err, os.ErrPermission) {
			return path
		}
	}
	return ""
}

// workflowNames lists the names that [findWorkflow] finds.
func workflowNames(ctx context.Context, dir string) (names []string) {
	files, _ := os.ReadDir(filepath.Join(topOf(ctx, dir), workflowFolder)) // Most repositories have no such folder.
	for _, file := range files {
		if ext := filepath.Ext(file.Name()); slices.Contains(workflowExtensions, ext) {
			names = append(names, strings.TrimSuffix(file.Name(), ext))
		}
	}
	return names
}

// topOf returns the top of the work tree that holds dir, or else dir.
func topOf(ctx context.Context, dir string) string {
	top, _ := commits.Own(dir).Text(ctx, "rev-parse", "--show-toplevel")
	return cmp.Or(top, dir)
}
