package sandboxtest

import (
	"errors"
	"io/fs"
	"testing/fstest"
)

func (b *Box) write(name, text string) {
	b.t.Helper()
	if err := b.Files().WriteFile(name, []byte(text), 0o644); err != nil {
		b.t.Error(err)
	}
}

func sharedFiles(b *Box) {
	b.write("a/b/in", "from the daemon")
	b.Prints("from the daemon", Shell("cat a/b/in; mv a/b/in a/moved; printf 'from a command' >out"))
	if data, err := b.Files().ReadFile("out"); string(data) != "from a command" {
		b.t.Errorf("read %q, %v", data, err)
	}
	if err := fstest.TestFS(b.Files(), "a/moved", "out"); err != nil {
		b.t.Error(err)
	}
	if err := b.Files().Remove("out"); err != nil {
		b.t.Error(err)
	}
	if _, err := b.Files().Stat("out"); !errors.Is(err, fs.ErrNotExist) {
		b.t.Errorf("after Remove, Stat gives %v", err)
	}
}

func modesAndLinks(b *Box) {
	b.Prints("", Shell("echo 'echo an older and longer text' >script; chmod 755 script; mkdir d; ln -s ../script d/link"))
	b.write("d/link", "echo new")
	b.Prints("new", Shell("test -L d/link; ./script"))
	if target, err := b.Files().ReadLink("d/link"); target != "../script" {
		b.t.Errorf("the link leads to %q, %v", target, err)
	}
}

func noWayOut(b *Box) {
	b.Prints("", Shell(`ln -s .. up; ln -s "$TMPDIR" absolute; ln -s loop loop`))
	for _, dir := range []string{"..", "up", "absolute", "loop"} {
		if _, err := b.Files().ReadDir(dir); err == nil {
			b.t.Errorf("listed %s", dir)
		}
		if err := b.Files().WriteFile(dir+"/escaped", nil, 0o644); err == nil {
			b.t.Errorf("wrote in %s", dir)
		}
	}
}

func specialFiles(b *Box) {
	b.Prints("", Shell("mkfifo pipe"))
	if _, err := b.Files().ReadFile("pipe"); err == nil {
		b.t.Error("read a named pipe")
	}
	if err := b.Files().WriteFile("pipe", nil, 0o644); err == nil {
		b.t.Error("wrote to a named pipe")
	}
}
