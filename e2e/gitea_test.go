//go:build linux && gitea

package e2e_test

import (
	"path/filepath"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/e2e/internal/forgetest"
)

func TestGitea(t *testing.T) {
	t.Parallel()
	program, err := filepath.Abs("node_modules/.gitea/bin/gitea")
	crewtest.Must(t, err)
	testForge(t, forgetest.StartGitea(t, program).Site)
}
