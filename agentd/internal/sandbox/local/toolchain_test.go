//go:build linux || darwin

package local

import (
	"os"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

func TestHomeShowsToolsAndCachesButNoCredentials(t *testing.T) {
	secrets := []string{
		".ssh/id_ed25519", ".npmrc", ".cargo/credentials.toml", ".nvm/.npmrc", ".nvm/versions/node/v22/etc/npmrc",
		".local/share/keyrings/login", "project/settings", "conda/.condarc",
	}
	shown := []string{
		".cargo/bin/cargo", ".rustup/toolchains/stable/lib/x", ".nvm/versions/node/v22/lib/node_modules/x",
		".local/bin/tool", "project/bin/tool", "conda/conda-meta/x", "maven/bin/m2.conf", "maven/lib/x",
	}
	home := tree(t, append(append(secrets, shown...), ".nvm/versions/node/v22/bin/node", "conda/bin/python3", ".cargo/registry/crate")...)
	t.Setenv("HOME", home)
	for _, name := range []string{"CARGO_HOME", "RUSTUP_HOME", "NVM_DIR"} {
		t.Setenv(name, "")
	}
	for _, dir := range []string{"", "/.cargo/bin", "/.nvm/versions/node/v22/bin", "/.local/bin", "/project/bin", "/conda/bin", "/maven/bin"} {
		t.Setenv("PATH", os.Getenv("PATH")+":"+home+dir)
	}
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, sandbox.Spec{UserCaches: true})
		for _, name := range shown {
			box.Prints(name, shell(`cat "$1"`, home+"/"+name))
			box.Fails(`echo >"$1"`, home+"/"+name)
		}
		for _, name := range secrets {
			box.Fails(`cat "$1"`, home+"/"+name)
		}
		box.Prints(".cargo/registry/crate", shell(`cat ~/.cargo/registry/crate; (echo poison >~/.cargo/registry/crate) 2>/dev/null || true`))
		if data, _ := os.ReadFile(home + "/.cargo/registry/crate"); string(data) != ".cargo/registry/crate" {
			t.Errorf("the user's cache now holds %q", data)
		}
		sandboxtest.Open(t, open, sandbox.Spec{}).Fails(`cat "$1"`, home+"/.cargo/registry/crate")
	})
}

func TestSandboxesOpenAfterAToolIsUninstalled(t *testing.T) {
	dir := tree(t, "bin/tool")
	t.Setenv("PATH", dir+"/bin:"+os.Getenv("PATH"))
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		must(t, os.RemoveAll(dir+"/bin"))
		for range 3 { // More than were ready.
			sandboxtest.Open(t, open, sandbox.Spec{}).Prints("", shell("true"))
		}
	})
}
