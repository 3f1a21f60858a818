package pairing

import (
	"fmt"
	"os"
	"path/filepath"
)

// Home returns the folder in which a gateway or a login keeps its state and its token: AXCREW_HOME, or else ~/.axcrew.
func Home() (string, error) {
	if home := os.Getenv("AXCREW_HOME"); home != "" {
		return filepath.Abs(home)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w. Set AXCREW_HOME to a folder for AXCrew's state", err)
	}
	return filepath.Join(home, ".axcrew"), nil
}
