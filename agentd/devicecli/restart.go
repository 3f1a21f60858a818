package devicecli

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/device"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
)

// settingsSumFile, in the device's folder, has the digest of the settings that the daemon started with.
const settingsSumFile = "settings.sha256"

// noteSettings records the settings that a daemon is about to read. Only advice depends on it, so it cannot fail.
func noteSettings(dir string) {
	if !device.Running(dir) { // A second daemon will not start.
		_ = os.WriteFile(filepath.Join(dir, settingsSumFile), settingsSum(dir), 0o600)
	}
}

// restartAdvice is for a daemon that is running. It is empty unless the settings have changed since that read them.
func restartAdvice(dir string) string {
	noted, _ := os.ReadFile(filepath.Join(dir, settingsSumFile))
	if len(noted) == 0 || bytes.Equal(noted, settingsSum(dir)) {
		return ""
	}
	return fmt.Sprintf("%s has changed since the daemon read it. Restart `ax crew connect`, or for a service run `ax crew install` again.", settingsFile(dir))
}

func settingsSum(dir string) []byte {
	text, _ := os.ReadFile(settingsFile(dir)) // The file is optional.
	return fmt.Appendf(nil, "%x\n", sha256.Sum256(text))
}

func settingsFile(dir string) string { return config.Config{Home: filepath.Dir(dir)}.Path() }
