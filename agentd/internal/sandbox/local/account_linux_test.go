package local

import (
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

func TestCommandsHaveAnOrdinaryAccount(t *testing.T) {
	t.Setenv("LANG", "")
	t.Setenv("LC_ALL", "")
	eachLevel(t, Options{}, func(t *testing.T, level Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, sandbox.Spec{HomeFiles: map[string][]byte{".config/a": []byte("given")}, Env: []string{"MAVEN_OPTS=-Xmx1g"}})
		box.Prints("given UTF-8", shell(`test "$USER $LOGNAME" = "$(id -un) $(id -un)"; test -x "$SHELL"; echo $(cat ~/.config/a; echo; locale charmap)`))
		box.Prints("mine", shell(`mkdir -p ~/.local/bin; printf '#!/bin/sh\necho mine' >~/.local/bin/tar; chmod +x ~/.local/bin/tar; tar; rm ~/.local/bin/tar`))
		if level != Namespaces {
			box.Prints("", shell(`test "$MAVEN_OPTS" = "-Duser.home=$HOME -Djava.io.tmpdir=$TMPDIR -Xmx1g"`))
			return
		}
		box.Prints("/home/sandbox sandbox", shell(`test $(id -u) != 0; test -O .; echo $(getent passwd $(id -u) | cut -d: -f6) $(id -gn)`))
		box.Prints("", shell(`touch f; tar -cf a.tar --owner=4321 --group=4321 f; rm f; tar -xf a.tar`))
		box.Fails("echo >>/etc/passwd")
	})
}
