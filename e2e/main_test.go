//go:build linux

package e2e_test

import (
	"flag"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them can run at once than there are processors.
	_ = flag.Set("test.parallel", "6")
	crewtest.Main(m)
}
