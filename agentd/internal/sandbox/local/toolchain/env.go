package toolchain

import "path/filepath"

// JavaOptions are the variables from which Java's build tools take options. They add up, and of two options the later counts.
// JAVA_TOOL_OPTIONS would reach every Java program, but each would print a line about it.
var JavaOptions = []string{"MAVEN_OPTS", "GRADLE_OPTS", "SBT_OPTS", "ANT_OPTS"}

// Installing returns the variables that have package managers install programs
// in home, and not beside the toolchain, and the folders in which those programs then are.
func Installing(home string) (env, bins []string) {
	local, cargo, pnpm := filepath.Join(home, ".local"), filepath.Join(home, ".cargo"), filepath.Join(home, ".local/share/pnpm")
	return []string{"npm_config_prefix=" + local, "CARGO_INSTALL_ROOT=" + cargo, "PNPM_HOME=" + pnpm},
		[]string{filepath.Join(local, "bin"), filepath.Join(cargo, "bin"), filepath.Join(home, "go/bin"), pnpm}
}
